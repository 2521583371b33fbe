#include "analyzer/sources/import.h"

#include <algorithm>
#include <fstream>

#include "analyzer/base/error.h"
#include "analyzer/base/outputs.h"
#include "analyzer/sources/chrome/capture_trace.h"
#include "analyzer/sources/common/input_file.h"
#include "analyzer/sources/job.h"
#include "analyzer/sources/other_formats.h"
#include "analyzer/sources/registry.h"
#include "analyzer/sources/xprof/xplane_source.h"

namespace ridgeline {
namespace {

// SQLite and protobuf are read in place, so they need a plain file.
void unpack(InputFile& input, std::string_view start, const fs::path& plain, const ImportProgress& progress) {
  std::ofstream out(plain, std::ios::binary);
  for (std::string_view block = start; !block.empty() && out; block = input.read()) {
    out << block;
    progress("unpacking", input.fraction_read());
  }
  if (!out.flush()) throw Error("cannot write {}: {}.", plain.string(), last_system_error());
}

void read_in_its_format(const fs::path& path, std::string_view start, Ingest& ingest, const InputPlace& place,
                        const ImportProgress& progress) {
  std::optional<Database> database;
  if (is_sqlite(start)) database.emplace(path, Database::Access::read);
  const SourceFile file{path, start, database ? &*database : nullptr};
  const SourceFormat* format = format_of(file);
  if (format == nullptr) {
    throw Error("{} is {}. {}", path.string(),
                database        ? "another program's database"
                : start.empty() ? "empty"
                                : "not a trace",
                what_is_read());
  }
  format->read(file, ingest, place, progress);
}

void read_file(const fs::path& path, const fs::path& output, Ingest& ingest, const InputPlace& place,
               const ImportProgress& progress) {
  refuse_other_format(path);
  InputFile input(path);
  const std::string start(input.read());
  if (!input.is_compressed() || (!is_sqlite(start) && !looks_like_xplane(start)))
    return read_in_its_format(path, start, ingest, place, progress);
  const StagedFile plain(output.string() + ".unpacked");
  make_as_private_as({path}, plain);
  unpack(input, start, plain.path(), progress);
  try {
    read_in_its_format(plain.path(), start, ingest, place, progress);
  } catch (const Error& error) {
    // The user knows the file by its own name.
    std::string message = error.what();
    const size_t at = message.find(plain.path().string());
    if (at != std::string::npos) message.replace(at, plain.path().string().size(), path.string());
    throw Error("{}", message);
  }
}

}  // namespace

void import_files(const Inputs& inputs, const fs::path& output, const ImportProgress& progress) {
  const std::vector<fs::path>& files = inputs.files;
  const StagedFile staged(output);
  make_as_private_as(files, staged);
  {
    // Beside the output rather than in /tmp, which is often small or in memory.
    Ingest ingest(staged.path(), {.scratch_folder = fs::absolute(output).parent_path()});
    for (const fs::path& file : inputs.unreadable)
      ingest.header().count(Anomaly::files_skipped, 1, name_and_format_of(file));
    read_capture_traces(inputs.captures, ingest, progress);
    Job job(ingest);
    for (int64_t position = 0; position < std::ssize(files); ++position) {
      const auto overall = [&](std::string_view stage, double fraction) {
        progress(stage, (static_cast<double>(position) + fraction) / static_cast<double>(files.size()));
      };
      InputPlace place = job.begin_file();
      if (files.size() == 1) place.rank = kUnknown;
      read_file(files[position], output, ingest, place, overall);
      job.end_file(files[position]);
    }
    if (inputs.is_from_folder) job.require_one_run();
    ingest.settle_inputs(job.settle());
    const auto events = static_cast<double>(ingest.backlog());
    ingest.sweep_before(kForever, [&](int64_t swept) { progress("writing", static_cast<double>(swept) / events); });
    ingest.finish();
  }
  staged.publish();
}

}  // namespace ridgeline
