// A kernel of the program's own has a fault that --inspect has shown.
#pragma once

#include "analyzer/analysis/advice/finding.h"
#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/model/kernels/kernel_name.h"

namespace ridgeline {

// The facts and phrases for a kernel that has a diagnosis.
Finding finding_about(const InspectedKernel& kernel, const DeviceProperties& device, const std::string& name);

// Whose kernel it is; empty if the user can change it.
std::string library_of(const RooflineRow& owner, const KernelName& name);

}  // namespace ridgeline
