#include "analyzer/store/sqlite.h"

#include <sqlite3.h>

#include "analyzer/base/error.h"

namespace ridgeline {
namespace {

std::string uri_of(const fs::path& path, Database::Access access) {
  std::string uri = "file://";
  for (const char c : fs::absolute(path).string()) {
    uri += c == '%' || c == '?' || c == '#' ? fmt::format("%{:02x}", static_cast<int>(c)) : std::string(1, c);
  }
  return uri + (access == Database::Access::read ? "?immutable=1" : "?nolock=1");
}

std::string_view view_of(const void* bytes, int size) {
  return bytes != nullptr ? std::string_view(static_cast<const char*>(bytes), static_cast<size_t>(size)) : "";
}

}  // namespace

Statement::Statement(const Database& database, std::string_view sql)
    : database_(&database), statement_(nullptr, sqlite3_finalize) {
  sqlite3_stmt* prepared = nullptr;
  if (sqlite3_prepare_v2(database.handle(), sql.data(), static_cast<int>(sql.size()), &prepared, nullptr) !=
      SQLITE_OK) {
    database.fail();
  }
  statement_.reset(prepared);
}

void Statement::reset() {
  sqlite3_reset(handle());
  bound_ = 0;
}

void Statement::bind(int64_t value) {
  ++bound_;
  if (known(value)) {
    sqlite3_bind_int64(handle(), bound_, value);
  } else {
    sqlite3_bind_null(handle(), bound_);
  }
}

// NOLINTBEGIN(performance-no-int-to-ptr): SQLITE_TRANSIENT
void Statement::bind(std::string_view text) {
  sqlite3_bind_text64(handle(), ++bound_, text.empty() ? "" : text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

void Statement::bind(Blob blob) {
  sqlite3_bind_blob64(handle(), ++bound_, blob.bytes.data(), blob.bytes.size(), SQLITE_TRANSIENT);
}
// NOLINTEND(performance-no-int-to-ptr)

bool Statement::step() {
  const int status = sqlite3_step(handle());
  if (status != SQLITE_ROW && status != SQLITE_DONE) database_->fail();
  return status == SQLITE_ROW;
}

int64_t Statement::integer(int column) const {
  sqlite3_value* value = sqlite3_column_value(handle(), column);
  return sqlite3_value_type(value) == SQLITE_NULL ? kUnknown : sqlite3_value_int64(value);
}

double Statement::real(int column) const { return sqlite3_column_double(handle(), column); }

std::string_view Statement::text(int column) const {
  const void* bytes = sqlite3_column_text(handle(), column);
  return view_of(bytes, sqlite3_column_bytes(handle(), column));
}

std::string_view Statement::blob(int column) const {
  const void* bytes = sqlite3_column_blob(handle(), column);
  return view_of(bytes, sqlite3_column_bytes(handle(), column));
}

Database::Database() : path_("a temporary file"), access_(Access::write), database_(nullptr, sqlite3_close_v2) {
  sqlite3* opened = nullptr;
  const int status = sqlite3_open_v2("", &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  if (status != SQLITE_OK) fail();
}

Database::Database(fs::path path, Access access)
    : path_(std::move(path)), access_(access), database_(nullptr, sqlite3_close_v2) {
  const int mode = access == Access::read ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  sqlite3* opened = nullptr;
  const int status =
      sqlite3_open_v2(uri_of(path_, access).c_str(), &opened, mode | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  database_.reset(opened);
  if (status != SQLITE_OK) fail();
}

void Database::execute(const std::string& sql) const {
  if (sqlite3_exec(handle(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

int64_t Database::integer(std::string_view sql) const {
  Statement statement(*this, sql);
  return statement.step() ? statement.integer(0) : kUnknown;
}

void Database::interrupt_when(std::function<bool()> is_unwanted) const {
  constexpr int kInstructionsBetweenChecks = 10'000;
  is_unwanted_ = std::move(is_unwanted);
  const auto check = [](void* function) { return (*static_cast<std::function<bool()>*>(function))() ? 1 : 0; };
  sqlite3_progress_handler(handle(), kInstructionsBetweenChecks, check, &is_unwanted_);
}

void Database::fail() const {
  const int code = sqlite3_errcode(handle());
  const std::string message = sqlite3_errmsg(handle());
  if (code == SQLITE_FULL) throw Error("cannot write {}: the disk is full.", path_.string());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || (code == SQLITE_ERROR && access_ == Access::read)) {
    fail_as_damaged(message);
  }
  if (std::error_code ignored; access_ == Access::write && code != SQLITE_CANTOPEN && !fs::exists(path_, ignored)) {
    throw Error("{} was moved or deleted while it was written. If it was moved, give it to `prof-analyze import`.",
                path_.string());
  }
  const int system_error = sqlite3_system_errno(handle());
  throw Error("cannot {} {}: {}.", access_ == Access::read ? "read" : "write", path_.string(),
              system_error != 0 ? std::generic_category().message(system_error) : message);
}

void Database::fail_as_damaged(std::string_view reason) const {
  throw DamagedTrace("{} is damaged or cut short ({}). Copy it again, or record it again.", path_.string(), reason);
}

fs::path journal_path(const fs::path& database) { return database.string() + "-journal"; }

std::string placeholders(size_t count) {
  std::string text = "(?";
  for (size_t i = 1; i < count; ++i) text += ",?";
  return text + ")";
}

}  // namespace ridgeline
