// A kernel's name and its launches, explained to someone who is new to GPUs.
#pragma once

#include "analyzer/analysis/kernels/chosen_kernels.h"
#include "analyzer/model/kernels/kernel_name.h"
#include "analyzer/table/report.h"

namespace ridgeline {

// What a kernel does and whose it is, and what each part of its name means.
std::string origin_in_words(const KernelName& name);
Paragraphs parts_in_words(const KernelName& name);

// The lesson says what grids, warps and waves are.
enum class Lesson { given, left_out };
Paragraphs launches_in_words(const Trace& trace, const Launches& launches, const KernelName& name, Lesson lesson);

}  // namespace ridgeline
