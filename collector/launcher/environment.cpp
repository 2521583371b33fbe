#include "collector/launcher/environment.h"

#include <unistd.h>

#include <map>

#include "analyzer/base/error.h"
#include "collector/launcher/opencl_loader.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {

fs::path library_folder() {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() / RIDGELINE_COLLECTOR_DIR;
}

fs::path collector_path(std::string_view name) {
  const fs::path path = library_folder() / fmt::format("libridgeline_{}.so", name);
  return fs::exists(path) ? path : fs::path();
}

void require_loadable_installation() {
  if (const std::string folder = library_folder(); folder.find(':') != std::string::npos) {
    throw Error("Ridgeline is installed in {}, but search paths cannot hold a colon. Move it.", folder);
  }
}

std::vector<std::string> recording_environment(const Options& options, const fs::path& spool_folder) {
  require_loadable_installation();
  std::map<std::string, std::string> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const size_t equals = text.find('='); equals != std::string_view::npos) {
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
  }
  variables[spool::kDirectoryVariable] = spool_folder;
  variables.erase(spool::kMemoryVariable);
  if (options.memory) variables[spool::kMemoryVariable] = "1";
  variables.erase(spool::kInspectVariable);
  if (options.inspect) variables[spool::kInspectVariable] = options.inspected_kernels;
  variables.erase(spool::kArgumentsVariable);
  for (const Declaration& declaration : options.work)
    variables[spool::kArgumentsVariable] += symbol_part_of(declaration) + ",";
  if (!options.cupti.empty()) variables[spool::kCuptiVariable] = fs::absolute(options.cupti);
  if (const fs::path cuda = collector_path("cuda"); !cuda.empty()) variables["CUDA_INJECTION64_PATH"] = cuda;
  if (const fs::path nvtx = collector_path("nvtx"); !nvtx.empty()) variables["NVTX_INJECTION64_PATH"] = nvtx;
  // Also with --no-ops, since it is what makes way for torch.profiler.
  if (const fs::path torch = collector_path("torch"); !torch.empty()) {
    std::string& folders = variables["PYTHONPATH"];
    folders = (torch.parent_path() / "python").string() + (folders.empty() ? "" : ":") + folders;
  }
  if (const std::string layer = collector_path("opencl"); !layer.empty()) {
    // Ours first, because ocl-icd cuts the list at its first colon and children inherit what is left.
    std::string& layers = variables["OPENCL_LAYERS"];
    if (!layers.starts_with(layer)) layers = layers.empty() ? layer : layer + ":" + layers;
    if (const OpenClLoaders loaders = find_opencl_loaders(); loaders.needs_preload()) {
      // Last, because a sanitizer's runtime insists on being first.
      std::string& preloaded = variables["LD_PRELOAD"];
      preloaded += (preloaded.empty() ? "" : ":") + loaders.with_layers.string();
    }
  }
  std::vector<std::string> environment;
  environment.reserve(variables.size());
  for (const auto& [name, value] : variables) environment.push_back(fmt::format("{}={}", name, value));
  return environment;
}

}  // namespace ridgeline::launcher
