#pragma once

// Tables of numbers as text, as spreadsheets, pandas, R and people save them. What is ambiguous or
// is no number throws `IoError`.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "weft/io/csv/options.hpp"
#include "weft/io/csv/reader.hpp"
#include "weft/io/csv/writer.hpp"
#include "weft/weft.hpp"

namespace weft {

/// The numbers of a table as `[rows, columns]`, and the names of those columns in UTF-8. A file
/// with no header gives no names.
template <RealElement T>
struct CsvTable {
  Tensor<T> values;
  std::vector<std::string> names;
};

}  // namespace weft

namespace weft::detail::csv::inline WEFT_ISA {

template <class T>
CsvTable<T> load_table(const Reader& reader) {
  CsvTable<T> table{weft::empty<T>({reader.rows(), std::ssize(reader.columns)}), {}};
  reader.read(table.values.mutable_view().data());
  for (const std::size_t column : reader.columns) {
    if (!reader.names.empty()) table.names.push_back(reader.names[column]);
  }
  return table;
}

}  // namespace weft::detail::csv::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Loads a table. Its separator, header and decimal mark are worked out, and gaps become NaN.
template <RealElement T>
[[nodiscard]] CsvTable<T> load_csv(const std::filesystem::path& path,
                                   const CsvOptions& options = {}) {
  return detail::csv::load_table<T>({"load_csv", path, options});
}

/// Saves a matrix, or a vector as one column, with the shortest digits that read back exactly. It
/// replaces any file at `path` only once the new one is whole.
template <detail::Source A>
  requires RealElement<detail::ElementOf<A>>
void save_csv(const std::filesystem::path& path, A&& t,
              const std::vector<std::string>& names = {}) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(t);
  if (t.rank() < 1 || t.rank() > 2 || (t.rank() == 2 && t.size(1) == 0)) {
    detail::fail<ShapeError>("save_csv: shape {} is not that of a table or a column", t.shape());
  }
  const Tensor<T> host = tensor_of(t).to(Cpu{});
  const Tensor<T> table = t.rank() == 1 ? host.unsqueeze(1) : host;
  if (!names.empty() && std::ssize(names) != table.size(1)) {
    detail::fail<ShapeError>("save_csv: there are {} names for {} columns", names.size(),
                             table.size(1));
  }
  const auto& strides = table.layout().strides();
  detail::csv::save_grid<T>(
      path, {table.view().data(), table.size(0), table.size(1), strides[0], strides[1]}, names);
}

/// An open table, for a program that works on its numbers and passes its text on. The file must
/// not change meanwhile.
class CsvFile {
 public:
  explicit CsvFile(const std::filesystem::path& path, const CsvOptions& options = {})
      : reader_("load_csv", path, options) {}

  [[nodiscard]] std::int64_t rows() const { return reader_.rows(); }

  /// How many columns the file has, loaded or not.
  [[nodiscard]] std::int64_t width() const {
    return static_cast<std::int64_t>(reader_.outline.width);
  }

  /// The names of all those columns, or none.
  [[nodiscard]] const std::vector<std::string>& names() const { return reader_.names; }

  /// The numbers of the columns that `load` gives.
  [[nodiscard]] std::vector<std::int64_t> columns() const {
    return {reader_.columns.begin(), reader_.columns.end()};
  }

  /// What `load_csv` gives.
  template <RealElement T>
  [[nodiscard]] CsvTable<T> load() const {
    return detail::csv::load_table<T>(reader_);
  }

  /// Saves the header and the rows for which `keep` is true, with the text of all their cells.
  void save_rows(const std::filesystem::path& path, const View<const bool>& keep) const {
    if (keep.shape() != Shape{rows()}) {
      detail::fail<ShapeError>("save_rows: the mask has shape {}, but there are {} rows",
                               keep.shape(), rows());
    }
    detail::csv::copy_rows(reader_, path, [&](std::int64_t row) { return keep(row); });
  }

 private:
  detail::csv::Reader reader_;
};

}  // namespace weft::inline WEFT_ISA

#pragma pop_macro("max")
#pragma pop_macro("min")
