#pragma once

// Tables of numbers as text, as spreadsheets, pandas, R and people save them. What is ambiguous or
// is no number throws `IoError`.

#if !__has_include(<fast_float/fast_float.h>)
#error \
    "<weft/io/csv.hpp> needs fast_float. Install it (on Debian: libfast-float-dev), and link weft::csv."
#endif

#include "weft/core/hide_min_max.inc"

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "weft/io/csv/options.hpp"
#include "weft/io/csv/reader.hpp"
#include "weft/io/csv/writer.hpp"
#include "weft/weft.hpp"

namespace weft {

/// The numbers of a table as `[rows, columns]`, and the names of those columns. A file
/// with no header gives no names.
template <RealElement T>
struct CsvTable {
  Tensor<T> values;
  std::vector<std::string> names;
};

/// How a table's file was read: what was worked out, or given in the options.
struct CsvFormat {
  /// The character between cells, or nothing for a table of one column. A space means any run of
  /// spaces and tabs.
  std::optional<char> separator;
  /// The decimal mark, or both if the columns differ.
  std::string decimals;
  /// The header's line, counted from 1, or 0 if there is no header.
  std::int64_t header_line = 0;
  /// The lines above the table, the comments in it, and those that the options skip.
  std::int64_t skipped_lines = 0;
  /// The rows of bare separators that were skipped between other rows.
  std::int64_t empty_rows = 0;
};

/// A cell as its file has it, without the quotes or spaces around it.
struct CsvCell {
  std::string_view text;
  /// Whether the cell is neither a number nor a gap.
  bool is_text = false;
  /// Whether the cell is a number, with either decimal mark.
  bool is_number = false;
};

}  // namespace weft

namespace weft::detail::csv::inline WEFT_ISA {

template <class T>
CsvTable<T> load_table(const Reader& reader) {
  return with_file_in_bad_alloc(reader.source, [&] {
    CsvTable<T> table{weft::empty<T>({reader.rows(), std::ssize(reader.columns)}), {}};
    reader.read(table.values.mutable_view().data());
    for (const std::size_t column : reader.columns) {
      if (!reader.names.empty()) table.names.push_back(reader.names[column]);
    }
    return table;
  });
}

inline Reader open_table(const std::filesystem::path& path, const CsvOptions& options) {
  return with_file_in_bad_alloc(File("load_csv", path),
                                [&] { return Reader("load_csv", path, options); });
}

}  // namespace weft::detail::csv::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Loads a table as a tensor of `T` and shape `[rows, columns]`, with the columns' names. The
/// separator, header and decimal mark are worked out, and gaps become NaN. Throws `IoError` if the
/// file is unreadable or ambiguous, or a cell is no number that `T` can hold, and `ValueError` for
/// an invalid option.
template <RealElement T>
[[nodiscard]] CsvTable<T> load_csv(const std::filesystem::path& path,
                                   const CsvOptions& options = {}) {
  const detail::OpCall call(__func__);
  return detail::csv::load_table<T>(detail::csv::open_table(path, options));
}

/// Saves a matrix, or a vector as one column, with the shortest digits that read back exactly; any
/// file at `path` is replaced only once the new one is whole. Throws `ShapeError` for another rank,
/// no columns or the wrong number of `names`, `ValueError` for a name with a zero byte, and
/// `IoError` if the file cannot be written.
template <detail::Source A>
  requires RealElement<detail::ElementOf<A>>
void save_csv(const std::filesystem::path& path, A&& t,
              const std::vector<std::string>& names = {}) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if (t.rank() < 1 || t.rank() > 2 || (t.rank() == 2 && t.size(1) == 0)) {
    detail::fail<ShapeError>("save_csv: shape {} is not that of a table or a column", t.shape());
  }
  const Tensor<T> host = detail::host_input(__func__, t);
  const Tensor<T> table = t.rank() == 1 ? host.unsqueeze(1) : host;
  if (!names.empty() && std::ssize(names) != table.size(1)) {
    detail::fail<ShapeError>("save_csv: there are {} names for {} columns", names.size(),
                             table.size(1));
  }
  detail::csv::save_grid<T>(path, table.view(), names);
}

/// A table's text in memory, for a program that works on its numbers and passes its text on.
class CsvFile {
 public:
  /// Reads a file, and works out its separator, header and columns. Throws `IoError` if the file is
  /// unreadable or ambiguous, and `ValueError` for an invalid option.
  explicit CsvFile(const std::filesystem::path& path, const CsvOptions& options = {})
      : reader_(detail::csv::open_table(path, options)) {}

  /// How many rows of data the file has.
  [[nodiscard]] std::int64_t rows() const { return reader_.rows(); }

  /// How many columns the file has, loaded or not.
  [[nodiscard]] std::int64_t width() const {
    return static_cast<std::int64_t>(reader_.outline.syntax.width);
  }

  /// The names of all the file's columns, or none if it has no header.
  [[nodiscard]] const std::vector<std::string>& names() const { return reader_.names; }

  /// The position in the file, from 0, of each column that `load` gives.
  [[nodiscard]] std::vector<std::int64_t> columns() const {
    return {reader_.columns.begin(), reader_.columns.end()};
  }

  /// The separator, decimal marks, header line and skipped lines with which the file is read.
  [[nodiscard]] CsvFormat format() const {
    const auto& outline = reader_.outline;
    CsvFormat format{outline.syntax.separator, reader_.decimals};
    if (width() == 1) format.separator.reset();
    const std::int64_t top = reader_.source.line_of(
        names().empty() ? outline.body.data() : outline.header[0].text.data());
    format.skipped_lines = top - 1 + reader_.options.skip_footer.value_or(0);
    if (!names().empty()) {
      format.header_line = top;
      format.skipped_lines += reader_.options.skip_below_header;
    }
    for (const auto& chunk : reader_.chunks) {
      format.skipped_lines += chunk.comments;
      format.empty_rows += chunk.empty_rows;
    }
    return format;
  }

  /// Calls `visit` with each row's line, from 1, and its `width()` cells, until `visit` returns
  /// false. Throws `IoError` at a row with an unclosed quote, or too few or too many cells.
  void for_each_row(FunctionRef<bool(std::int64_t, std::span<const CsvCell>)> visit) const {
    namespace csv = detail::csv;
    std::vector<CsvCell> cells;
    const char* counted = reader_.source.text().data();
    std::int64_t line = 1;
    for (csv::Scanner rows(reader_.outline.body, reader_.outline.syntax); rows.next_row();) {
      line += detail::count_line_ends({counted, rows.at});
      counted = rows.at;
      cells.clear();
      csv::Scanner(rows).read_row([&](std::size_t column, const csv::Cell& cell) {
        if (column >= reader_.outline.syntax.width) return;
        const csv::Kind kind = csv::kind_of(cell.text, reader_.options.gaps);
        cells.push_back({cell.text, kind == csv::Kind::text, kind == csv::Kind::number});
      });
      reader_.check_row(rows);
      cells.resize(reader_.outline.syntax.width);
      if (!visit(line, cells)) return;
    }
  }

  /// The chosen columns as a tensor of `T` and shape `[rows, columns]`, with their names, as
  /// `load_csv` gives them. Throws `IoError` if a row is malformed, or a cell is no number that `T`
  /// can hold.
  template <RealElement T>
  [[nodiscard]] CsvTable<T> load() const {
    return detail::csv::load_table<T>(reader_);
  }

  /// Saves the header and the rows for which `keep` is true, with the text of all their cells, and
  /// with `keeps_units` also the rows that `skip_below_header` skipped. Throws `ShapeError` unless
  /// `keep` has shape `[rows()]`, and `IoError` if a row is malformed or the file cannot be
  /// written.
  void save_rows(const std::filesystem::path& path, const View<const bool>& keep,
                 bool keeps_units = false) const {
    if (keep.shape() != Shape{rows()}) {
      detail::fail<ShapeError>("save_rows: the mask has shape {}, but there are {} rows",
                               keep.shape(), rows());
    }
    detail::csv::copy_rows(
        reader_, path, [&](std::int64_t row) { return keep(row); }, keeps_units);
  }

 private:
  detail::csv::Reader reader_;
};

}  // namespace weft::inline WEFT_ISA

#include "weft/core/restore_min_max.inc"
