#include "collector/cuda/search/cupti_search.h"

#include <dlfcn.h>
#include <glob.h>
#include <link.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>
#include <vector>

namespace ridgeline::cuda {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

constexpr int kOldestMajor = 12;
constexpr int kNewestMajor = 13;

Paths mapped_libraries() {
  Paths paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* found) {
        static_cast<Paths*>(found)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

bool is_named(const fs::path& path, std::string_view prefix) { return path.filename().string().starts_with(prefix); }

void add_matches(Paths& paths, const fs::path& pattern) {
  glob_t matches{};
  if (glob(pattern.c_str(), 0, nullptr, &matches) == 0) {
    // Backwards, so that newer versions come first.
    for (size_t i = matches.gl_pathc; i > 0; --i) paths.emplace_back(matches.gl_pathv[i - 1]);
  }
  globfree(&matches);
}

void add_wheels(Paths& folders, const fs::path& site_packages) {
  folders.push_back(site_packages / "nvidia/cu13/lib");
  folders.push_back(site_packages / "nvidia/cuda_cupti/lib");
  folders.push_back(site_packages / "nvidia/cublas/lib");
}

// A toolkit, a conda environment or a Python installation.
void add_prefix(Paths& folders, const fs::path& prefix) {
  for (const char* folder : {"", "lib", "lib64", "extras/CUPTI/lib64"}) folders.push_back(prefix / folder);
  Paths sites;
  add_matches(sites, prefix / "lib/python3*/*-packages");
  for (const fs::path& site : sites) add_wheels(folders, site);
}

// Where the program's own CUDA libraries came from.
Paths own_folders(const Paths& mapped) {
  Paths folders;
  for (const fs::path& library : mapped) {
    if (is_named(library, "libcudart")) add_prefix(folders, library.parent_path().parent_path());
    for (fs::path folder = library; folder.has_relative_path(); folder = folder.parent_path()) {
      const bool is_site = folder.filename() == "site-packages" || folder.filename() == "dist-packages";
      if (is_site && std::ranges::count(folders, folder / "nvidia/cu13/lib") == 0) add_wheels(folders, folder);
    }
  }
  return folders;
}

Paths installed_folders() {
  Paths prefixes;
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH"}) {
    if (const char* value = std::getenv(variable)) prefixes.emplace_back(value);
  }
  const char* search_path = std::getenv("PATH");
  std::istringstream commands(search_path != nullptr ? search_path : "");
  for (std::string folder; std::getline(commands, folder, ':');) {
    if (folder.starts_with('/')) prefixes.push_back((fs::path(folder) / "..").lexically_normal());
  }
  prefixes.insert(prefixes.end(), {"/usr/local/cuda", "/opt/cuda"});
  add_matches(prefixes, "/usr/local/cuda-*");
  if (const char* home = std::getenv("HOME")) prefixes.push_back(fs::path(home) / ".local");
  Paths folders;
  for (const fs::path& prefix : prefixes) add_prefix(folders, prefix);
  return folders;
}

// The program's own major version first, then newest first. CUPTI newer than the driver does not start.
std::vector<std::string> sonames(const std::string& stem, int driver_version, const Paths& mapped) {
  std::vector<std::string> names;
  for (int major = std::min(driver_version / 1000, kNewestMajor); major >= kOldestMajor; --major) {
    const std::string suffix = ".so." + std::to_string(major);
    const bool is_own =
        std::ranges::any_of(mapped, [&](const fs::path& path) { return is_named(path, "libcudart" + suffix); });
    names.insert(is_own ? names.begin() : names.end(), stem + suffix);
  }
  return names;
}

Paths candidates(const std::vector<std::string>& names, const Paths& mapped, const std::string& requested) {
  Paths paths;
  std::ranges::copy_if(mapped, std::back_inserter(paths), [](const auto& path) { return is_named(path, "libcupti"); });
  const auto add_each = [&](const Paths& folders) {
    for (const std::string& name : names) {
      for (const fs::path& folder : folders) paths.push_back(folder / name);
    }
  };
  std::error_code ignored;
  if (requested.empty()) {
    add_each(own_folders(mapped));
    Paths folders = installed_folders();
    folders.emplace_back();  // a bare name: the dynamic linker's own search
    add_each(folders);
  } else if (fs::is_directory(requested, ignored)) {
    Paths folders;
    add_prefix(folders, requested);
    add_each(folders);
  } else {
    paths.emplace_back(requested);
  }
  return paths;
}

}  // namespace

CuptiSearch open_cupti(int driver_version, const std::string& requested) {
  const Paths mapped = mapped_libraries();
  const std::vector<std::string> names = sonames("libcupti", driver_version, mapped);
  if (names.empty()) return {.problem = "The NVIDIA driver is older than CUDA 12; update it to release 525 or later."};
  for (const fs::path& path : candidates(names, mapped, requested)) {
    void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    link_map* entry = nullptr;
    // Tools that use CUPTI are often named after it.
    const bool is_cupti = library != nullptr && dlsym(library, "cuptiSubscribe") != nullptr;
    if (is_cupti && dlinfo(library, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0) {
      return {.library = library, .path = entry->l_name};
    }
  }
  if (!requested.empty()) return {.problem = "--cupti " + requested + " does not lead to a loadable " + names[0] + "."};
  const char* wheel = names[0].ends_with("12") ? "nvidia-cuda-cupti-cu12" : "nvidia-cuda-cupti";
  return {.problem = names[0] + " was not found. Run `pip install " + wheel + "`, or give its place with --cupti."};
}

void* open_toolkit_library(const std::string& stem, int driver_version) {
  for (const fs::path& path : candidates(sonames(stem, driver_version, {}), {}, "")) {
    if (void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL)) return library;
  }
  return nullptr;
}

}  // namespace ridgeline::cuda
