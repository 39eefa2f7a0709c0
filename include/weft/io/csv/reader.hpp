#pragma once

// A table's file, with all that is known of it, and the loop that parses its rows.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "weft/io/csv/columns.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

inline const CsvOptions& checked(const char* op, const CsvOptions& options) {
  if (options.separator && !may_separate(*options.separator))
    fail<ValueError>("{}: {} cannot be a separator", op, shown({&*options.separator, 1}));
  if (options.decimal && options.decimal != '.' && options.decimal != ',')
    fail<ValueError>("{}: decimal is {}, not '.' or ','", op, shown({&*options.decimal, 1}));
  if (options.skip_lines < 0 || options.skip_below_header < 0 ||
      options.skip_footer.value_or(0) < 0)
    fail<ValueError>("{}: a number of lines to skip is negative", op);
  return options;
}

class Reader {
 public:
  Reader(const char* op, const std::filesystem::path& path, const CsvOptions& options)
      : gaps(checked(op, options).gaps),
        source(op, path),
        outline(find_outline(source, options)),
        names(names_of(outline)),
        columns(choose_columns(source, outline, names, options)),
        chunks(cut_into_chunks(outline.body, outline.syntax)),
        marks(options.decimal ? Notation{*options.decimal}
                              : find_notation(source, outline, chunks, columns)),
        slots_(outline.width, skipped) {
    for (std::size_t slot = 0; slot < columns.size(); ++slot) slots_[columns[slot]] = slot;
    // Too little text for so many cells must not cost their memory first.
    if (static_cast<std::size_t>(rows()) > (outline.body.size() + 1) / outline.width) {
      for (Scanner scanner(outline.body, outline.syntax); scanner.next_row();) check_row(scanner);
    }
  }

  [[nodiscard]] std::int64_t rows() const {
    return chunks.empty() ? 0 : chunks.back().first_row + chunks.back().rows;
  }

  /// Fills a row-major table. Of several faults, it throws the first in the file.
  template <class T>
  void read(T* table) const {
    // Parsing a byte takes about as long as moving this many.
    constexpr std::int64_t cost = 16;
    std::vector<const char*> bad_rows(chunks.size());
    parallel_for(std::ssize(chunks), work_of(std::ssize(outline.body), cost),
                 [&](std::int64_t first, std::int64_t last) {
                   for (auto i = static_cast<std::size_t>(first); std::cmp_less(i, last); ++i)
                     bad_rows[i] = read_chunk(chunks[i], table);
                 });
    for (const char* row : bad_rows) {
      if (row != nullptr) reject_row<T>(row);
    }
  }

  /// Passes a row, and throws unless it has a sound cell for each column and nothing more.
  void check_row(Scanner& scanner) const {
    const char* const start = scanner.at;
    std::size_t count = 0;
    scanner.read_row([&](std::size_t column, const Cell& cell) {
      if (cell.is_broken) reject(cell, column, broken_quote);
      if (column >= outline.width && !cell.text.empty())
        reject(cell, column, "is beyond the table's " + std::to_string(outline.width) + " columns");
      ++count;
    });
    if (count < outline.width) {
      source.reject("line {}, column {}: the cell is missing, as {} has only {} of {}",
                    source.line_of(start), count + 1, shown({start, scanner.at}), count,
                    outline.width);
    }
  }

  std::vector<std::string> gaps;
  Source source;
  Outline outline;
  Names names;
  Columns columns;
  std::vector<Chunk> chunks;
  Notation marks;

 private:
  static constexpr std::size_t skipped = SIZE_MAX;

  [[nodiscard]] Notation notation() const { return {marks.decimal, marks.is_certain, gaps}; }

  /// Returns the start of the first row that it cannot read, or null.
  template <class T>
  const char* read_chunk(const Chunk& chunk, T* table) const {
    const Notation how = notation();
    const std::size_t stride = columns.size();
    const std::size_t* const first_slot = slots_.data();
    const std::size_t* const last_slot = first_slot + slots_.size() - 1;
    // A word for a gap may also be a number, such as -999.
    const bool may_hurry = std::none_of(gaps.begin(), gaps.end(),
                                        [](auto& gap) { return kind_of(gap) == Kind::number; });
    const bool has_commas = FloatElement<T> && how.decimal == ',';
    T* row = table + static_cast<std::size_t>(chunk.first_row) * stride;
    Scanner scanner(chunk.text, outline.syntax);
    for (std::int64_t i = 0; i < chunk.rows && scanner.next_row(); ++i, row += stride) {
      const char* const start = scanner.at;
      for (const std::size_t* slot = first_slot;; ++slot) {
        if (*slot == skipped || !may_hurry || !read_usual_cell(scanner, has_commas, row[*slot])) {
          scanner.at = read_any_cell(scanner, how, *slot == skipped ? nullptr : row + *slot);
          if (scanner.at == nullptr) return start;
        }
        if (slot == last_slot) break;
        if (!scanner.next_cell()) return start;
      }
      if (!scanner.skip_empty_cells()) return start;
    }
    return nullptr;
  }

  /// Parses where the text lies, with no search for the cell's end first. If the number turns out
  /// not to be the whole cell, the scanner stays.
  template <class T>
  WEFT_HOST_INLINE static bool read_usual_cell(Scanner& scanner, bool has_commas, T& to) {
    const char* at = scanner.at;
    const char* const end = scanner.end;
    while (end - at > 1 && *at == ' ') ++at;
    if (end - at < 2) return false;
    if (FloatElement<T> && *at == scanner.syntax.separator) {
      to = Limits<T>::quiet_NaN();
      scanner.at = at;
      return true;
    }
    const bool is_quoted = *at == '"';
    if (is_quoted) {
      ++at;
    } else if (has_commas && scanner.syntax.separator == ',') {
      return false;
    }
    at = has_commas ? read_leading_comma_number(at, end, to) : read_leading_number(at, end, to);
    if (at == nullptr || (is_quoted && (at == end || *at++ != '"'))) return false;
    if (at != end && !scanner.ends_cell(*at)) return false;
    scanner.at = at;
    return true;
  }

  /// Reads a cell into `to`, or just passes it if that is null. Returns its end, or null.
  template <class T>
  WEFT_NOINLINE static const char* read_any_cell(Scanner scanner, const Notation& how, T* to) {
    const Cell cell = scanner.cell();
    if (cell.is_broken || (to != nullptr && read_number(cell.text, how, *to) != Flaw::none))
      return nullptr;
    return scanner.at;
  }

  template <class T>
  void reject_row(const char* row) const {
    Scanner scanner({row, outline.body.data() + outline.body.size()}, outline.syntax);
    Scanner again = scanner;
    check_row(scanner);
    again.read_row([&](std::size_t column, const Cell& cell) {
      if (column >= outline.width || slots_[column] == skipped) return;
      T value{};
      if (const Flaw flaw = read_number(cell.text, notation(), value); flaw != Flaw::none)
        reject(cell, column, cause_of(flaw, cell, dtype_of<T>, row));
    });
    source.reject("line {} changed while it was being read", source.line_of(row));
  }

  [[nodiscard]] std::string cause_of(Flaw flaw, const Cell& cell, DType type,
                                     const char* row) const {
    const std::string name(to_string(type));
    if (flaw == Flaw::gap) return "is a gap, which " + name + " cannot hold; load a float type";
    if (flaw == Flaw::fraction) return "is not a whole number, as " + name + " needs";
    if (flaw == Flaw::range) return "is out of range for " + name;
    if (is_number(cell.text, marks.decimal)) return DecimalSearch::ambiguous_mark;
    if (is_number(cell.text, marks.other_mark())) {
      return std::string("is not a number with the decimal mark '") + marks.decimal +
             "'; set decimal if that is wrong";
    }
    Scanner first(outline.body, outline.syntax);
    if (!first.next_row() || first.at != row) return "is not a number";
    return "is not a number; for a column of text set columns or skip_text, and for a row of text "
           "skip_lines or skip_below_header";
  }

  [[noreturn]] void reject(const Cell& cell, std::size_t column, std::string_view cause) const {
    source.reject_cell(cell.text, column, cause, column < names.size() ? names[column] : "");
  }

  /// For each column of the file, its place in a row of the result.
  std::vector<std::size_t> slots_;
};

}  // namespace weft::detail::csv::inline WEFT_ISA
