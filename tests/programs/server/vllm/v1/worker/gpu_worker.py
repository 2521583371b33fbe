"""Stands in for vLLM's worker, at its place."""


class Worker:
    def __init__(self, model):
        self.model = model

    def execute_model(self, scheduler_output):
        return self.model(sum(scheduler_output.num_scheduled_tokens.values()))
