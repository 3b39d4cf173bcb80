"""Turns images or texts into embeddings with a pretrained encoder, and saves them as an .npz that nonvac reads.

    embed.py MODEL photos/ photos.npz                                   images, with a subfolder for each class
    embed.py MODEL cifar-10-batches-bin/ cifar.npz                      CIFAR-10's binary files, plain or .xz
    embed.py MODEL reviews.csv reviews.npz --text body --label stars    a column of a CSV, TSV or Parquet file

MODEL is a name on the Hugging Face hub, or a folder. After an interruption, the same command goes on where it was.
It needs torch, transformers and pillow, and pyarrow for Parquet.
"""

import argparse
import csv
import hashlib
import json
import lzma
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image, ImageOps
from transformers import AutoModel, AutoTokenizer, ImageProcessingMixin

ROWS_IN_A_PIECE = 100
# A column with a longer value is prose, and names no group.
LONGEST_ID = 200
CIFAR_CLASSES = ["airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck"]
# A label, and then 32 × 32 pixels in each of red, green and blue.
CIFAR_ROW_BYTES = 1 + 3 * 32 * 32

# What the model is given for one row, by the name of the argument.
Inputs = dict[str, torch.Tensor]


@dataclass
class Rows:
    """Rows in the order of their source. They are never shuffled here, since nonvac looks for dependent rows among
    neighbours, and then shuffles by its own seed."""

    items: list[Any] = field(default_factory=list)
    """Texts, paths of images, or arrays of pixels."""
    labels: list[str] = field(default_factory=list)
    columns: dict[str, list[str]] = field(default_factory=dict)
    """What else is known of each row. nonvac looks there for rows that belong together, and --group can name one."""


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def read_cifar(batches: list[Path]) -> Rows:
    rows = Rows()
    for batch in batches:
        if batch.suffix == ".xz" and batch.with_suffix("") in batches:
            continue  # Its unpacked copy has the same images.
        content = batch.read_bytes()
        if batch.suffix == ".xz":
            content = lzma.decompress(content)
        if len(content) % CIFAR_ROW_BYTES or max(content[::CIFAR_ROW_BYTES], default=255) >= len(CIFAR_CLASSES):
            sys.exit(f"{batch} is no whole batch of CIFAR-10")
        for row in np.frombuffer(content, np.uint8).reshape(-1, CIFAR_ROW_BYTES):
            rows.labels.append(CIFAR_CLASSES[row[0]])
            rows.items.append(row[1:].reshape(3, 32, 32).transpose(1, 2, 0))
    return rows


def files_in(folder: Path) -> list[Path]:
    """At any depth, in the order of their paths, and without hidden ones."""
    files = []
    for path in sorted(folder.iterdir()):
        if path.name.startswith(".") or path.name in ("Thumbs.db", "__MACOSX"):
            continue
        files += files_in(path) if path.is_dir() else [path]
    return files


def read_class_folders(folder: Path) -> Rows:
    rows = Rows(columns={"file": [], "folder": []})
    for path in files_in(folder):
        place = path.relative_to(folder)
        is_image = path.suffix.lower() in Image.registered_extensions()
        if len(place.parts) == 1 and not is_image:
            continue  # Such as a README.
        if len(place.parts) == 1:
            sys.exit(f"{path} has no class. Put each image in its class's folder")
        if not is_image:
            sys.exit(f"{path} is no image. Move it out of the class's folder")
        rows.items.append(path)
        rows.labels.append(place.parts[0])
        rows.columns["file"].append(place.as_posix())
        rows.columns["folder"].append("/".join(place.parts[1:-1]))
    if {"train", "test"} <= set(rows.labels):
        sys.exit(f"train/ and test/ in {folder} must each have a folder for each class")
    return rows


def find_part(folder: Path, word: str) -> Path | None:
    """The subfolder such as train/ or training_set/. It holds folders, unlike a class that is named `train`."""
    found = []
    for path in sorted(folder.iterdir()):
        words = re.findall("[a-z]+", path.name.lower())
        is_named_so = word in words or f"{word}ing" in words
        if is_named_so and path.is_dir() and any(file.parent != path for file in files_in(path)):
            found.append(path)
    if len(found) > 1:
        sys.exit(f"both {found[0]} and {found[1]} could hold the {word} images. Give the folder that you mean")
    return found[0] if found else None


def read_images(folder: Path) -> dict[str, Rows]:
    """The rows of each part, by the ending of its arrays' names."""
    batches = sorted([*folder.glob("data_batch_?.bin"), *folder.glob("data_batch_?.bin.xz")])
    if batches:
        test_batches = [*folder.glob("test_batch.bin"), *folder.glob("test_batch.bin.xz")]
        if not test_batches:
            return {"": read_cifar(batches)}
        return {"_train": read_cifar(batches), "_test": read_cifar(test_batches)}

    train = find_part(folder, "train")
    if train is None:
        return {"": read_class_folders(folder)}
    test = find_part(folder, "test")
    for path in sorted(folder.iterdir()):
        if path.is_dir() and path not in (train, test):
            note(f"{path} is not read.")
    if test is None:
        return {"": read_class_folders(train)}
    return {"_train": read_class_folders(train), "_test": read_class_folders(test)}


def read_csv(path: Path) -> dict[str, list[str]]:
    """Each column by its name. Every cell stays as it is written."""
    csv.field_size_limit(2**31 - 1)
    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.reader(file, delimiter="\t" if path.suffix == ".tsv" else ",", strict=True)
        header = next(reader, [])
        columns: dict[str, list[str]] = {name: [] for name in header}
        if len(columns) < len(header):
            sys.exit(f"{path} has two columns of the same name")
        for cells in reader:
            if cells and len(cells) != len(header):
                sys.exit(f"{path}, line {reader.line_num}: there are {len(cells)} cells, but {len(header)} columns")
            for name, cell in zip(header, cells):
                columns[name].append(cell)
    return columns


def read_parquet(path: Path) -> dict[str, list[str]]:
    """Each column by its name, as text. A missing cell is empty."""
    import pyarrow.parquet

    table = pyarrow.parquet.read_table(path)
    # Hugging Face stores classes as numbers, with -1 for none, and keeps their names here.
    about = json.loads((table.schema.metadata or {}).get(b"huggingface", "{}"))
    features = about.get("info", {}).get("features", {})
    columns = {}
    for name, cells in table.to_pydict().items():
        feature = features.get(name)
        if isinstance(feature, dict) and feature.get("_type") == "ClassLabel":
            cells = [None if cell in (None, -1) else feature["names"][cell] for cell in cells]
        columns[name] = ["" if cell is None else str(cell) for cell in cells]
    return columns


def read_texts(path: Path, text: str, label: str) -> Rows:
    columns = read_parquet(path) if path.suffix == ".parquet" else read_csv(path)
    if text == label or text not in columns or label not in columns:
        sys.exit(f"--text and --label must name two of the columns of {path}: {', '.join(columns)}")
    rows = Rows(items=columns.pop(text), labels=columns.pop(label))
    if "" in rows.labels:
        sys.exit(f"{path}, row {rows.labels.index('') + 1}: the label is missing")
    for name, cells in columns.items():
        if any(len(cell) > LONGEST_ID for cell in cells):
            note(f"The column {name!r} has long values, and is not kept.")
        else:
            rows.columns[name] = cells
    return rows


def open_image(path: Path) -> Image.Image:
    """The picture as a viewer shows it: upright, on white, and in three channels of 8 bits."""
    try:
        with Image.open(path) as file:
            image = ImageOps.exif_transpose(file)
    except OSError as error:
        sys.exit(f"{path} cannot be read: {error}")
    if image.mode.startswith("I;16"):
        image = Image.fromarray((np.asarray(image) // 256).astype(np.uint8))
    white = Image.new("RGBA", image.size, "white")
    return Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")


def image_preparer(name: str, size: int) -> Callable[[Any], Inputs]:
    settings, _ = ImageProcessingMixin.get_image_processor_dict(name)
    mean = np.array(settings["image_mean"], np.float32)
    deviation = np.array(settings["image_std"], np.float32)

    def prepare(item: Any) -> Inputs:
        image = open_image(item) if isinstance(item, Path) else Image.fromarray(item)
        resized = image.resize((size, size), Image.Resampling.BICUBIC)
        pixels = (np.asarray(resized, np.float32) / 255 - mean) / deviation
        return {"pixel_values": torch.from_numpy(pixels).permute(2, 0, 1)[None]}

    return prepare


def text_preparer(name: str) -> Callable[[Any], Inputs]:
    tokenizer = AutoTokenizer.from_pretrained(name)

    def prepare(text: Any) -> Inputs:
        return dict(tokenizer(text, truncation=True, return_tensors="pt"))

    return prepare


@torch.inference_mode()
def embed_row(model: Any, inputs: Inputs) -> np.ndarray:
    """Each row goes through the model alone, so that its embedding owes nothing to the others, and copies stay copies."""
    on_device = {name: tensor.to(model.device) for name, tensor in inputs.items()}
    states = model(**on_device).last_hidden_state[0].cpu().numpy()
    if "pixel_values" not in inputs:
        return states.mean(axis=0)  # The mean over a text's tokens.
    if states.ndim == 3:
        return states.mean(axis=(1, 2))  # The mean over a convolutional net's positions.
    return states[0]  # A vision transformer's class token.


def hash_of(text: str, tensors: list[torch.Tensor]) -> str:
    hasher = hashlib.sha256(text.encode())
    for tensor in tensors:
        hasher.update(str(tensor.shape).encode())
        hasher.update(tensor.cpu().numpy().tobytes())
    return hasher.hexdigest()


def save(path: Path, arrays: dict[str, Any]) -> None:
    """The file appears whole or not at all."""
    unfinished = path.with_name(path.name + ".part")
    with unfinished.open("wb") as file:
        np.savez(file, **arrays)
    unfinished.replace(path)


def embed(model: Any, prepare: Callable[[Any], Inputs], items: list[Any], pieces: Path) -> np.ndarray:
    """A piece is named by the hash of all that decides it, so one of other rows or of another model is never taken."""
    script = Path(__file__).read_text(encoding="utf-8")
    encoder_hash = hash_of(f"{script} {model.config} {model.device}", list(model.state_dict().values()))
    embeddings = []
    for start in range(0, len(items), ROWS_IN_A_PIECE):
        rows = [prepare(item) for item in items[start : start + ROWS_IN_A_PIECE]]
        tensors = [tensor for inputs in rows for tensor in inputs.values()]
        piece = pieces / f"{hash_of(encoder_hash, tensors)}.npz"
        if not piece.exists():
            save(piece, {"x": np.stack([embed_row(model, inputs) for inputs in rows])})
        with np.load(piece) as stored:
            embeddings.append(stored["x"])
        note(f"{start + len(rows)} of {len(items)} rows")
    return np.concatenate(embeddings)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", help="the encoder, such as facebook/dinov2-small")
    parser.add_argument("source", type=Path, help="a folder of images or of CIFAR-10's files, or a table")
    parser.add_argument("out", type=Path, help="the .npz file to write")
    parser.add_argument("--text", default="text", help="a table's column of texts (default: text)")
    parser.add_argument("--label", default="label", help="a table's column of labels (default: label)")
    parser.add_argument("--size", type=int, default=224, help="the side that images are resized to (default: 224)")
    parser.add_argument("--device", default="cpu", help="such as cuda or mps (default: cpu)")
    arguments = parser.parse_args()
    if not arguments.source.exists():
        parser.error(f"there is no {arguments.source}")
    if arguments.out.suffix != ".npz":
        parser.error(f"{arguments.out} must end in .npz")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    source, out = arguments.source, arguments.out
    has_images = source.is_dir()
    try:
        parts = read_images(source) if has_images else {"": read_texts(source, arguments.text, arguments.label)}
    except (OSError, ValueError, csv.Error, lzma.LZMAError) as error:
        sys.exit(f"{source} cannot be read: {error}")
    for rows in parts.values():
        if not rows.items:
            sys.exit(f"{source} has no rows to embed")
        note(f"Read {len(rows.items)} rows of {len(set(rows.labels))} classes.")

    # A checkpoint may lack weights that are never used here. They are drawn at random, and go into the pieces' names.
    torch.manual_seed(0)
    model = AutoModel.from_pretrained(arguments.model).float().eval().to(arguments.device)
    if has_images:
        prepare = image_preparer(arguments.model, arguments.size)
        # A model of images and texts, such as CLIP, has a tower for each.
        model = getattr(model, "vision_model", model)
    else:
        prepare = text_preparer(arguments.model)

    pieces = out.with_name(out.name + ".pieces")
    pieces.mkdir(parents=True, exist_ok=True)
    arrays = {}
    for ending, rows in parts.items():
        arrays[f"x{ending}"] = embed(model, prepare, rows.items, pieces)
        arrays[f"y{ending}"] = np.array(rows.labels)
        for name, cells in rows.columns.items():
            arrays[f"column_{name}{ending}"] = np.array(cells)
    save(out, arrays)
    shutil.rmtree(pieces)
    command = ["nonvac", "fit", str(out), "--set", "model.depth=0", "--set", f"data.encoder={arguments.model}"]
    print(f"Wrote {out}. If the encoder never learnt from these rows, certify a linear probe with:")
    print(f"    {shlex.join(command)}")


if __name__ == "__main__":
    main()
