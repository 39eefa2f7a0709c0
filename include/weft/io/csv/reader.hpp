#pragma once

// A table's file, with all that is known of it, and the loop that parses its rows.

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "weft/io/csv/columns.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

inline const CsvOptions& check_options(const char* op, const CsvOptions& options) {
  if (options.separator && !may_separate(*options.separator))
    fail<ValueError>("{}: {} cannot be a separator", op,
                     quote_for_message({&*options.separator, 1}));
  if (options.decimal && options.decimal != '.' && options.decimal != ',')
    fail<ValueError>("{}: decimal is {}, not '.' or ','", op,
                     quote_for_message({&*options.decimal, 1}));
  if (options.skip_lines < 0 || options.skip_below_header < 0 ||
      options.skip_footer.value_or(0) < 0)
    fail<ValueError>("{}: a number of lines to skip is negative", op);
  return options;
}

class Reader {
 public:
  Reader(const char* op, const std::filesystem::path& path, const CsvOptions& given)
      : options(check_options(op, given)),
        source(op, path, options.encoding),
        outline(find_outline(source, options)),
        names(names_of(outline)),
        columns(choose_columns(source, outline, names, options)),
        chunks(cut_into_chunks(outline.body, outline.syntax)),
        targets_(find_targets(false, decimals)) {
    require_no_lost_rows();
    if (columns.empty()) reject_as_all_text();
    // A text too short for so many cells has a short row. Finding that row now keeps a small file
    // from allocating a huge table first.
    if (static_cast<std::size_t>(rows()) >
        (outline.body.size() + chunk_bytes) / outline.least_cells) {
      for (Scanner scanner(outline.body, outline.syntax); scanner.next_row();) check_row(scanner);
    }
  }

  [[nodiscard]] std::int64_t rows() const {
    return chunks.empty() ? 0 : chunks.back().first_row + chunks.back().rows;
  }

  /// Fills a row-major table. Of several faults, the first in the file is thrown.
  template <class T>
  void read(T* table) const {
    const char* bad_row = read_chunks(targets_, table);
    if (bad_row == nullptr) return;
    // Few files need all their rows searched for decimal marks, so that waits for a failure.
    if (!any_loaded_cell(bad_row,
                         [&](auto& cell, auto how) { return fails_for_its_mark(cell, how); }))
      reject_row<T>(bad_row, targets_);
    std::string marks;
    const Targets targets = find_targets(true, marks);
    bad_row = read_chunks(targets, table);
    if (bad_row != nullptr) reject_row<T>(bad_row, targets);
  }

  /// Moves past a row, and returns its number of cells. Throws for an unclosed quote, or if the row
  /// does not fit the table.
  std::size_t check_row(Scanner& scanner) const {
    const char* const start = scanner.at;
    const std::size_t width = outline.syntax.width;
    const std::size_t count = scanner.read_row([&](std::size_t column, const Cell& cell) {
      if (cell.is_broken) reject(cell, column, broken_quote);
      if (column < width || cell.text.empty()) return;
      const std::string cause = "is beyond the table's " + std::to_string(width) + " columns";
      reject(cell, column, cause + advice_for_row(start));
    });
    if (count >= outline.least_cells) return count;
    source.reject("line {}, column {}: the cell is missing, as {} has only {} of {}{}",
                  source.line_of(start), count + 1, quote_for_message({start, scanner.at}), count,
                  width, advice_for_row(start));
  }

  CsvOptions options;
  Source source;
  Outline outline;
  Names names;
  Columns columns;
  std::vector<Chunk> chunks;
  std::string decimals;

 private:
  static constexpr std::uint32_t skipped = UINT32_MAX;

  /// A column's place in a row of the result, and how it writes numbers.
  struct Target {
    std::uint32_t slot = skipped;
    Notation notation;
  };
  using Targets = std::vector<Target>;

  Targets find_targets(bool reads_all, std::string& marks) const {
    DecimalSearch search(outline.syntax, columns, options);
    search.run(chunks, reads_all);
    marks = search.marks();
    Targets targets(outline.syntax.width);
    for (std::uint32_t slot = 0; slot < columns.size(); ++slot)
      targets[columns[slot]] = {slot, search.notation(columns[slot])};
    return targets;
  }

  template <class Test>
  bool any_loaded_cell(const char* row, Test test) const {
    bool found = false;
    scan_from(row).read_row([&](std::size_t i, const Cell& cell) {
      found = found || (i < targets_.size() && targets_[i].slot != skipped &&
                        test(cell, targets_[i].notation));
    });
    return found;
  }

  [[nodiscard]] Scanner scan_from(const char* row) const {
    return {{row, end_of(outline.body)}, outline.syntax};
  }

  /// Parses the chunks on threads. Returns the start of the first row that cannot be read, or null.
  template <class T>
  const char* read_chunks(const Targets& targets, T* table) const {
    // The cost of parsing a byte, in bytes copied.
    constexpr std::int64_t cost = 16;
    // A word for a gap may also be a number, such as -999, which the fast path would take as one.
    const auto is_numeric = [](auto& gap) { return kind_of(gap) == Kind::number; };
    const bool allows_fast_path =
        std::none_of(options.gaps.begin(), options.gaps.end(), is_numeric);
    std::vector<const char*> bad_rows(chunks.size());
    parallel_for(std::ssize(chunks), work_of(std::ssize(outline.body), cost),
                 [&](std::int64_t first, std::int64_t last) {
                   for (auto i = static_cast<std::size_t>(first); std::cmp_less(i, last); ++i)
                     bad_rows[i] = read_chunk(chunks[i], targets, table, allows_fast_path);
                 });
    std::erase(bad_rows, nullptr);
    return bad_rows.empty() ? nullptr : bad_rows[0];
  }

  /// Parses one chunk. Flattening inlines the number parser into the loop over cells.
  template <class T>
  WEFT_FLATTEN const char* read_chunk(const Chunk& chunk, const Targets& targets, T* table,
                                      bool allows_fast_path) const {
    const std::size_t stride = columns.size();
    const Target* const first = targets.data();
    const Target* const last = &targets.back();
    T* row = table + static_cast<std::size_t>(chunk.first_row) * stride;
    Scanner scanner(chunk.text, outline.syntax);
    for (std::int64_t i = 0; i < chunk.rows && scanner.next_row(); ++i, row += stride) {
      const char* const start = scanner.at;
      for (const Target* to = first;; ++to) {
        if (!read_cell(scanner, *to, row, allows_fast_path)) return start;
        if (to == last) break;
        // The cells that a row may leave out then read as empty ones.
        if (!scanner.next_cell() && std::cmp_less(to - first + 1, outline.least_cells))
          return start;
      }
      if (!scanner.skip_empty_cells()) return start;
    }
    return nullptr;
  }

  template <class T>
  WEFT_HOST_INLINE bool read_cell(Scanner& scanner, Target to, T* row,
                                  bool allows_fast_path) const {
    if (to.slot == skipped) return !scanner.cell().is_broken;
    if (allows_fast_path && read_cell_fast(scanner, to.notation.decimal, row[to.slot])) return true;
    return read_number(scanner.cell().text, to.notation, row[to.slot], options.gaps) == Flaw::none;
  }

  /// The fast path, which parses a number in place with no search for the cell's end first. If the
  /// number is not the whole cell, the result is false and the scanner does not move.
  template <class T>
  WEFT_HOST_INLINE static bool read_cell_fast(Scanner& scanner, char decimal, T& to) {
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
    } else if (decimal == scanner.syntax.separator) {
      return false;
    }
    at = read_leading_number(at, end, decimal, scanner.syntax.separator, to);
    if (at == nullptr || (is_quoted && (at == end || *at++ != '"'))) return false;
    if (at != end && !scanner.ends_cell(*at)) return false;
    scanner.at = at;
    return true;
  }

  /// Throws if a line that would be skipped may be a row, and no option says which it is.
  void require_no_lost_rows() const {
    for (const Chunk& chunk : chunks) {
      if (options.keep_empty_rows || chunk.empty_rows == 0) continue;
      source.reject("line {} may be blank or a row of gaps; set keep_empty_rows to say which",
                    source.line_of(chunk.first_empty_row));
    }
    Scanner marked(outline.body, {outline.syntax.separator, outline.syntax.width, Comments::none});
    if (rows() > 0 || options.comments || !marked.next_row()) return;
    if (marked.count_cells() < outline.syntax.width) return;
    source.reject("line {} may be a comment or a row; set comments to say which",
                  source.line_of(marked.at));
  }

  [[noreturn]] void reject_as_all_text() const {
    const std::size_t sign = outline.body.find('%');
    if (sign == std::string_view::npos) source.reject("no column holds numbers");
    source.reject("no column holds numbers; the per cent sign on line {} makes its cell text",
                  source.line_of(&outline.body[sign]));
  }

  template <class T>
  [[noreturn]] void reject_row(const char* row, const Targets& targets) const {
    Scanner scanner = scan_from(row);
    const std::size_t count = check_row(scanner);
    const auto check = [&](std::size_t column, const Cell& cell) {
      if (column >= targets.size() || targets[column].slot == skipped) return;
      const std::string type(to_string(dtype_of<T>));
      T value{};
      const Flaw flaw = read_number(cell.text, targets[column].notation, value, options.gaps);
      if (flaw == Flaw::gap)
        reject(cell, column, "is a gap, which " + type + " cannot hold; load a float type");
      if (flaw == Flaw::fraction)
        reject(cell, column, "is not a whole number, as " + type + " needs");
      if (flaw == Flaw::range) reject(cell, column, "is out of range for " + type);
      if (flaw == Flaw::text)
        reject(cell, column, why_not_a_number(cell, column, targets[column].notation, row));
    };
    scan_from(row).read_row(check);
    for (std::size_t i = count; i < targets.size(); ++i) check(i, {{scanner.at, scanner.at}});
    source.reject("line {} cannot be read", source.line_of(row));
  }

  [[nodiscard]] bool fails_for_its_mark(const Cell& cell, Notation notation) const {
    return kind_of(cell.text, options.gaps) == Kind::number &&
           !plain_number(trimmed(cell.text), notation);
  }

  [[nodiscard]] std::string why_not_a_number(const Cell& cell, std::size_t column,
                                             Notation notation, const char* row) const {
    if (fails_for_its_mark(cell, notation)) {
      if (notation.is_certain) return "does not have the decimal mark of the numbers above it";
      return "is ambiguous, since its mark may be a decimal one or group thousands; set decimal";
    }
    const std::string cause =
        cell.text.ends_with('%') ? "is not a number, with its per cent sign" : "is not a number";
    if (is_placeholder(cell.text)) return cause + "; set gaps if it marks a missing value";
    if (const std::string advice = advice_for_row(row); !advice.empty())
      return cause + advice + ", or gaps if it marks a missing value";
    if (numeric_columns({column}, outline, options).empty() && options.columns.empty())
      return cause + "; set skip_text to leave out the columns of text";
    return cause +
           "; set gaps if it marks a missing value, or skip_columns to leave its column out";
  }

  /// Advice on the option that skips a bad row, if that is one of a few rows with no numbers at the
  /// top or the bottom of the table. Otherwise the result is empty.
  [[nodiscard]] std::string advice_for_row(const char* row) const {
    constexpr std::int64_t most_rows = 200;
    const auto is_numeric = [&](auto& cell, auto) {
      return kind_of(cell.text, options.gaps) == Kind::number;
    };
    const auto rows_to_data = [&](Scanner& rows) {
      std::int64_t count = 0;
      for (; count < most_rows && rows.next_row() && !any_loaded_cell(rows.at, is_numeric); ++count)
        rows.skip_row();
      return count;
    };
    Scanner head(outline.body, outline.syntax);
    const std::int64_t above = rows_to_data(head);
    if (above == most_rows || head.at == head.end) return "";
    const auto lines_above = [&](const char* at) { return std::to_string(source.line_of(at) - 1); };
    if (row < head.at && names.empty()) return "; set skip_lines to " + lines_above(head.at);
    if (row < head.at) {
      return "; set skip_below_header to " + std::to_string(options.skip_below_header + above) +
             " if it is no data, or skip_lines to " + lines_above(row) + " if it is the header";
    }
    Scanner tail = scan_from(row);
    tail.skip_row();
    if (rows_to_data(tail) == most_rows || tail.at != tail.end || row == head.at) return "";
    std::int64_t lines = options.skip_footer.value_or(0);
    for (std::string_view rest(row, tail.end); !rest.empty(); ++lines)
      rest = {row, last_line(rest).data()};
    return "; set skip_footer to " + std::to_string(lines) + " if the table ends above it";
  }

  [[noreturn]] void reject(const Cell& cell, std::size_t column, std::string_view cause) const {
    source.reject_cell(cell.text, column, cause, column < names.size() ? names[column] : "");
  }

  Targets targets_;
};

}  // namespace weft::detail::csv::inline WEFT_ISA
