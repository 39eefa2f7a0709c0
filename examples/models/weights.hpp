#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <weft/io/safetensors.hpp>

namespace example {

/// The tensors of a model by name, with one element type and on one device.
template <class T, class D = weft::Cpu>
class Weights {
 public:
  /// Those of the file that suit are used where they lie, so the system reads them as they are
  /// needed.
  explicit Weights(const std::string& path, const D& device = {}) : path_(path) {
    for (const auto& [name, given] : weft::map_safetensors(path)) {
      const bool suits = given.dtype() == weft::dtype_of<T>;
      tensors_.emplace(name,
                       (suits ? given.template as<T>() : given.template cast<T>()).to(device));
    }
  }

  const weft::Tensor<T, D>& operator[](const std::string& name) const {
    const auto found = tensors_.find(name);
    if (found == tensors_.end()) {
      throw std::runtime_error(path_ + " is of another model: it has no tensor " + name);
    }
    return found->second;
  }

 private:
  std::string path_;
  std::map<std::string, weft::Tensor<T, D>> tensors_;
};

}  // namespace example
