#pragma once

// Tables as text that the reader takes back with no options.

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <string>
#include <string_view>

#include "weft/io/csv/reader.hpp"
#include "weft/io/output_file.hpp"
#include "weft/tensor/print.hpp"

namespace weft::detail::csv::inline WEFT_ISA {

inline void append_cell(std::string& line, std::string_view text, bool escapes, bool quotes) {
  if (quotes) line += '"';
  if (escapes) line += '\'';
  for (const char c : text) line.append(c == '"' ? 2 : 1, c);
  if (quotes) line += '"';
}

inline bool needs_quotes(const std::string& name, bool is_alone) {
  if (name.find_first_of(",;|\t\r\n\"#=") != std::string::npos || contains(name, no_separator) ||
      (!name.empty() && contains("\xEF\xFE\xFF", name[0])) || trimmed(name) != name)
    return true;
  // A name's spaces could pass for separators.
  Scanner scanner(name, {' '});
  const SampledRow words(scanner, {});
  return words.cells.size() > 1 && (is_alone || words.has_number);
}

inline std::string header_line(const Names& names, bool has_rows) {
  const auto looks_like_data = [](const std::string& name) { return kind_of(name) != Kind::text; };
  const bool quotes_all = std::any_of(names.begin(), names.end(), [&](const std::string& name) {
    return looks_like_data(name) ||
           (!starts_like_formula(name) && (is_placeholder(name) || is_garbled(name)));
  });
  std::string line;
  for (const std::string& name : names) {
    if (contains(name, '\0'))
      fail<ValueError>("save_csv: the name {} has a zero byte", quote_for_message(name));
    // Quotes mark a name as no data only above a row without them, and a number with a comma may
    // need its quotes anyway.
    const bool quotes_suffice = has_rows && !name.empty() && !contains(name, ',');
    const bool escapes =
        starts_like_formula(name) || is_escaped(name) || (looks_like_data(name) && !quotes_suffice);
    append_cell(line, name, escapes, quotes_all || needs_quotes(name, names.size() == 1));
    line += &name == &names.back() ? '\n' : ',';
  }
  return line;
}

/// Enough characters for any number and the separator after it.
inline constexpr std::int64_t longest_cell = 32;

template <class T>
WEFT_HOST_INLINE char* write_number(char* to, T value) {
  if constexpr (Half<T>) {
    const std::string text = element_text(value, {});
    return std::copy(text.begin(), text.end(), to);
  } else {
    if constexpr (FloatElement<T>) {
      if (is_nan(value)) return std::copy_n("nan", 3, to);
    }
    return std::to_chars(to, to + longest_cell, static_cast<Parsed<T>>(value)).ptr;
  }
}

/// Writes the cells from `first` up to `last` in row-major order, and returns their end.
template <class T>
char* write_cells(char* to, const View<const T>& grid, std::int64_t first, std::int64_t last) {
  const std::int64_t columns = grid.size(1);
  const std::int64_t row_stride = grid.layout().strides()[0];
  const std::int64_t column_stride = grid.layout().strides()[1];
  const T* const data = grid.data();
  for (std::int64_t i = first, row = first / columns, column = first % columns; i < last; ++i) {
    to = write_number(to, data[row * row_stride + column * column_stride]);
    *to++ = ++column < columns ? ',' : '\n';
    if (column == columns) column = 0, ++row;
  }
  return to;
}

/// Whether the first row would pass for pandas' header of column numbers: 0, 1, 2 above floats.
template <class T>
bool starts_like_header(const View<const T>& grid) {
  std::array<char, longest_cell> cell{};
  const auto text = [&](std::int64_t row, std::int64_t column) {
    return std::string_view(cell.data(), write_number(cell.data(), grid(row, column)));
  };
  for (std::int64_t column = 0; column < grid.size(1) && grid.size(0) > 1; ++column) {
    if (text(0, column) != std::to_string(column) || is_bare_integer(text(1, column))) return false;
  }
  return grid.size(0) > 1;
}

/// Writes the cells from `first` on. Threads turn a batch of pieces into text, which is then
/// written in order.
template <class T>
void write_grid(OutputFile& file, const View<const T>& grid, std::int64_t first) {
  constexpr std::int64_t piece_cells = 1 << 13;
  constexpr std::int64_t most_pieces = 64;
  constexpr std::int64_t cell_cost = 256;
  const std::int64_t size = grid.size();
  const std::int64_t batch_cells = std::clamp<std::int64_t>(size, 1, piece_cells * most_pieces);
  const Buffer scratch = allocate_block(static_cast<std::size_t>(batch_cells * longest_cell));
  std::array<std::string_view, most_pieces> texts;
  for (; first < size; first += batch_cells) {
    const std::int64_t cells = std::min(batch_cells, size - first);
    const std::int64_t pieces = (cells + piece_cells - 1) / piece_cells;
    parallel_for(pieces, cells * cell_cost, [&](std::int64_t from, std::int64_t to) {
      for (std::int64_t i = from; i < to; ++i) {
        char* const text = static_cast<char*>(scratch.data()) + i * piece_cells * longest_cell;
        const std::int64_t start = first + i * piece_cells;
        texts[static_cast<std::size_t>(i)] = {
            text, write_cells(text, grid, start, std::min(start + piece_cells, size))};
      }
    });
    for (const std::string_view text : std::span(texts).first(static_cast<std::size_t>(pieces)))
      file.write(text.data(), text.size());
  }
}

template <class T>
void save_grid(const std::filesystem::path& path, const View<const T>& grid, const Names& names) {
  std::string start = header_line(names, grid.size(0) > 0);
  const bool spells_zero_out = names.empty() && starts_like_header(grid);
  if (spells_zero_out) start = grid.size(1) > 1 ? "0.0," : "0.0\n";
  OutputFile file("save_csv", path);
  file.write(start.data(), start.size());
  write_grid(file, grid, spells_zero_out ? 1 : 0);
  file.commit();
}

/// Whether a cell could call, compute or refer to anything. A signed amount, such as -34%, -$5.00
/// or -2 m/s, cannot.
inline bool is_formula(std::string_view text) {
  text = trimmed(text);
  if (!starts_like_formula(text) || text.size() == 1 || kind_of(text) != Kind::text) return false;
  if (!contains("+-", text[0]) || text.find_first_of("+*=|!&^@", 1) != std::string_view::npos)
    return true;
  const std::string_view word(std::find_if(text.begin(), text.end(), is_letter), text.end());
  return !word.empty() && (contains(word, '(') || std::none_of(text.data(), word.data(), is_digit));
}

/// Appends a cell of another file with its text unchanged, but quoted if need be, and escaped if it
/// is a formula.
inline void copy_cell(std::string& line, const Cell& cell, char separator) {
  const std::string_view text = cell.text;
  const bool escapes = is_formula(text);
  const auto is_special = [=](char c) { return c == separator || c == '"' || c == '\t'; };
  if (escapes || cell.is_quoted || std::any_of(text.begin(), text.end(), is_special)) {
    append_cell(line, cell.unquoted(), escapes, true);
  } else {
    line += text;
  }
}

/// Saves the header, perhaps the rows skipped below it, and the rows for which `keeps(row)` holds.
inline void copy_rows(const Reader& reader, const std::filesystem::path& path,
                      FunctionRef<bool(std::int64_t)> keeps, bool keeps_skipped) {
  constexpr std::size_t piece_bytes = std::size_t{1} << 20U;
  const Outline& outline = reader.outline;
  const char separator =
      outline.syntax.separator == ';' || contains(reader.decimals, ',') ? ';' : ',';
  const std::size_t width = outline.syntax.width;
  OutputFile file("save_rows", path);
  std::string text(reader.source.is_unicode() ? utf8_bom : "");
  const auto copy_column = [&](std::size_t column, const Cell& cell) {
    if (column >= width) return;
    copy_cell(text, cell, separator);
    text += column + 1 < width ? separator : '\n';
  };
  for (std::size_t i = 0; i < outline.header.size(); ++i) copy_column(i, outline.header[i]);
  const auto copy_row = [&](Scanner cells) {
    for (std::size_t count = cells.read_row(copy_column); count < width; ++count)
      copy_column(count, {});
  };
  for (Scanner rows(outline.below_header, outline.syntax); keeps_skipped && rows.next_row();
       rows.skip_row())
    copy_row(rows);
  Scanner scanner(outline.body, outline.syntax);
  for (std::int64_t row = 0; row < reader.rows() && scanner.next_row(); ++row) {
    if (keeps(row)) copy_row(scanner);
    reader.check_row(scanner);
    if (text.size() < piece_bytes) continue;
    file.write(text.data(), text.size());
    text.clear();
  }
  file.write(text.data(), text.size());
  file.commit();
}

}  // namespace weft::detail::csv::inline WEFT_ISA
