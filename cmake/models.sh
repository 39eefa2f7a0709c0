# Sourced. `fetch_model NAME` prints the path of a model's weights, which it first fetches from Hugging Face.

fetch_model() {
  local -A sources=([resnet18]=timm/resnet18.a1_in1k [distilgpt2]=distilbert/distilgpt2
    [minilm]=sentence-transformers/all-MiniLM-L6-v2)
  local file=${WEFT_MODELS:-$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)/build/models}/$1.safetensors
  if [[ ! -e $file ]]; then
    install_packages curl ca-certificates >&2
    curl --fail --location --silent --show-error --retry 3 --create-dirs --output "$file.part" \
      "https://huggingface.co/${sources[$1]}/resolve/main/model.safetensors" || return
    mv "$file.part" "$file"
  fi
  echo "$file"
}
