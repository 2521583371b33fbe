"""Stands in for SGLang's model runner, at its place."""


class ModelRunner:
    is_draft_worker = False

    def __init__(self, model):
        self.model = model

    def forward(self, forward_batch):
        return self.model(sum(forward_batch.extend_seq_lens_cpu or [forward_batch.batch_size]))
