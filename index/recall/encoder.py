"""The sentence-embedding model. Importing this module requires the `semantic` extra."""

import os
from collections.abc import Sequence
from functools import lru_cache
from hashlib import sha256
from pathlib import Path

# onnxruntime, huggingface-hub and its hf-xet downloader send telemetry by default. They read these on import.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", HF_XET_TELEMETRY_ENABLED="0")

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer, Truncation

from vault.errors import InputError, OperationError

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_WEIGHTS_FILES = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_TOKENIZER_FILE = "tokenizer.json"
_MAX_TOKENS = 256
_MULTILINGUAL_VOCABULARY_SIZE = 100_000
_MIN_LETTERS_PER_TOKEN = 2.2


class Encoder:
    """An ONNX model with its tokenizer. `model_id` distinguishes its vectors from those of other models."""

    def __init__(self, directory: Path) -> None:
        weights_file = next(
            (directory / name for name in _WEIGHTS_FILES if (directory / name).is_file()), None
        )
        if weights_file is None or not (directory / _TOKENIZER_FILE).is_file():
            raise InputError(
                f"{directory} is not a model directory. "
                f"It must contain {_TOKENIZER_FILE} and one of {', '.join(_WEIGHTS_FILES)}."
            )
        options = onnxruntime.SessionOptions()
        options.log_severity_level = 3  # errors only
        try:
            tokenizer = Tokenizer.from_file(str(directory / _TOKENIZER_FILE))
            tokenizer.truncation = Truncation(_MAX_TOKENS)
            tokenizer.padding = None
            self._tokenizer = tokenizer.compile()
            self._session = onnxruntime.InferenceSession(
                str(weights_file), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # both libraries raise plain exceptions
            raise InputError(f"The model in {directory} cannot be loaded: {str(error)[:200]}") from error
        self._input_names = [model_input.name for model_input in self._session.get_inputs()]
        self.model_id = _compute_model_id(weights_file)

    def encode_texts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """Return one unit vector per text.

        Texts are not batched, because a quantized model's output for a text depends on the rest of its batch.
        """
        vectors = []
        for text in texts:
            token_ids = np.array([self._tokenizer.encode(_replace_surrogates(text)).ids], dtype=np.int64)
            tensors = {
                "input_ids": token_ids,
                "attention_mask": np.ones_like(token_ids),
                "token_type_ids": np.zeros_like(token_ids),
            }
            outputs = self._session.run(None, {name: tensors[name] for name in self._input_names})
            token_vectors = outputs[0][0]  # the first output, for the only text in the batch
            mean = token_vectors.mean(axis=0)
            vectors.append(mean / (np.linalg.norm(mean) or 1.0))
        return np.array(vectors, dtype=np.float32)

    def supports_language(self, text: str) -> bool:
        """Return False if `text` is tokenized almost letter by letter, a sign of a language that the model lacks."""
        if text.isascii() or self._tokenizer.get_vocab_size() > _MULTILINGUAL_VOCABULARY_SIZE:
            return True
        tokens = self._tokenizer.tokenize(_replace_surrogates(text), add_special_tokens=False)
        token_count = sum(any(map(str.isalnum, token)) for token in tokens)
        # The tokenizer truncates, so the letter count is capped to match.
        letter_count = min(sum(map(str.isalnum, text)), _MIN_LETTERS_PER_TOKEN * _MAX_TOKENS)
        return letter_count >= _MIN_LETTERS_PER_TOKEN * token_count


def load_encoder(directory: Path) -> Encoder:
    """Return the model in `directory`. The MCP server and the daemon reuse it until one of its files changes."""
    files = (directory / name for name in (_TOKENIZER_FILE, *_WEIGHTS_FILES))
    statuses = [file.stat() for file in files if file.is_file()]
    return _load_cached_encoder(directory, tuple((status.st_ino, status.st_ctime_ns) for status in statuses))


@lru_cache(maxsize=2)
def _load_cached_encoder(directory: Path, signatures: tuple[tuple[int, int], ...]) -> Encoder:
    """`signatures` is only a cache key."""
    return Encoder(directory)


def download_model() -> Path:
    """Download `DEFAULT_MODEL` into the Hugging Face cache and return its directory."""
    from huggingface_hub import hf_hub_download

    try:
        hf_hub_download(DEFAULT_MODEL, _WEIGHTS_FILES[0])
        tokenizer_file = hf_hub_download(DEFAULT_MODEL, _TOKENIZER_FILE)
    except Exception as error:  # its errors come from several HTTP libraries
        raise OperationError(
            f"{DEFAULT_MODEL} cannot be downloaded ({type(error).__name__}). Try again, or pass --model DIR."
        ) from error
    return Path(tokenizer_file).parent


def _compute_model_id(weights_file: Path) -> str:
    """Hash the first mebibyte and the size of `weights_file`."""
    with open(weights_file, "rb") as stream:
        digest = sha256(stream.read(1 << 20) + str(weights_file.stat().st_size).encode())
    return digest.hexdigest()[:16]


def _replace_surrogates(text: str) -> str:
    return text.encode(errors="replace").decode()
