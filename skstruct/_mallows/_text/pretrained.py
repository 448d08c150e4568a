"""Sentence vectors from a Hugging Face model, through ONNX Runtime."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from skstruct._core.ragged import batches, offsets_of

_TOKENS_PER_CALL = 512  # with more, the layers' results outgrow the processor's cache
_NETWORKS = ("onnx/model.onnx", "model.onnx")
# Where the model's files do not say.
_TRUNCATION = {"max_length": 512, "direction": "Right", "strategy": "LongestFirst", "stride": 0}
_ADVICE = (
    "It needs tokenizer.json and onnx/model.onnx, as 'Xenova/all-MiniLM-L6-v2' has. Check the name "
    "and the connection, or pass a folder with those files, or a loaded model that has `encode`, "
    "such as a SentenceTransformer."
)


def _takes_first(pooling: dict[str, Any]) -> bool:
    """Tell whether a text's vector is that of its first token, and not the mean of all."""
    # Older releases of sentence-transformers write a flag for each mode, newer ones its name.
    flags = [key for key, is_on in pooling.items() if key.startswith("pooling_mode_") and is_on]
    modes = "+".join(np.atleast_1d(pooling.get("pooling_mode") or flags or "mean"))
    modes = modes.replace("pooling_mode_", "")
    if modes not in ("cls", "cls_token", "mean", "mean_tokens", "mean_sqrt_len_tokens"):
        raise ValueError(f"it pools by {modes!r}, and only 'mean' and 'cls' are built in")
    return modes.startswith("cls")


class PretrainedModel:
    """A model that is named as on the Hugging Face Hub, or by its folder."""

    def __init__(self, source: str | os.PathLike[str]) -> None:
        try:
            import huggingface_hub  # noqa: F401
            import onnxruntime
            import tokenizers
        except ImportError as error:
            raise ImportError(
                f"embedder={str(source)!r} needs {error.name}: pip install 'skstruct[embeddings]'."
            ) from error
        self.source = source
        try:
            description = json.loads(self._require("tokenizer.json").read_text(encoding="utf-8"))
            longest = self._read_settings("sentence_bert_config.json").get("max_seq_length")
            truncation = description.get("truncation") or _TRUNCATION
            truncation = truncation | {"max_length": longest or truncation["max_length"]}
            # These are set in its description, which every version of the library reads alike.
            description |= {"truncation": truncation, "padding": None}
            tokenizer: Any = tokenizers.Tokenizer.from_str(json.dumps(description))
            self.tokenizer = tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer
            # The Hub's client calls a file absent when the connection is lost. So those that may
            # be absent come before the network, whose download then fails aloud.
            self.takes_first = _takes_first(self._read_settings("1_Pooling/config.json"))
            options = onnxruntime.SessionOptions()
            threads = os.environ.get("OMP_NUM_THREADS", "")  # joblib sets it in its workers
            options.intra_op_num_threads = int(threads) if threads.isdigit() else 0
            self.session = onnxruntime.InferenceSession(
                str(self._require(*_NETWORKS)), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # these libraries share no base class of errors
            raise OSError(
                f"embedder={str(source)!r} could not be loaded: {str(error).rstrip('.')}. {_ADVICE}"
            ) from error

    def _find(self, name: str) -> Path | None:
        from huggingface_hub import errors, hf_hub_download

        folder = Path(self.source).expanduser()
        if folder.is_dir() or not isinstance(self.source, str):
            return folder / name if (folder / name).is_file() else None
        try:
            return Path(hf_hub_download(self.source, name))
        except errors.EntryNotFoundError:
            return None

    def _require(self, *names: str) -> Path:
        for name in names:
            if path := self._find(name):
                return path
        raise FileNotFoundError(f"{names[0]} was not found")

    def _read_settings(self, name: str) -> dict[str, Any]:
        path = self._find(name)
        return json.loads(path.read_text(encoding="utf-8")) if path else {}

    def encode(self, texts: list[str]) -> np.ndarray:
        """Return a vector of length one for each text."""
        rows = [encoding.ids for encoding in self.tokenizer.encode_batch(texts)]
        parts = batches(offsets_of(map(len, rows)), _TOKENS_PER_CALL)
        return np.concatenate([self._run(rows[first:stop]) for first, stop in parts])

    def _run(self, rows: list[list[int]]) -> np.ndarray:
        sizes = np.array(list(map(len, rows)))
        mask = (np.arange(sizes.max()) < sizes[:, None]).astype(np.int64)
        ids = np.zeros_like(mask)
        ids[mask > 0] = np.concatenate(rows)
        inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(mask)}
        wanted = {entry.name: inputs[entry.name] for entry in self.session.get_inputs()}
        vectors = self.session.run(None, wanted)[0]
        if vectors.ndim == 3:  # one for each token
            is_token = mask[..., None] > 0
            vectors = vectors[:, 0] if self.takes_first else vectors.sum(1, where=is_token)
        lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors / np.where(lengths > 0, lengths, 1.0)
