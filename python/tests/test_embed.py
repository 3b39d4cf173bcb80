"""examples/embed.py on a few rows, and the commands of docs/embeddings.md. The encoders come from the Hugging Face hub."""

import importlib.util
import lzma
import re
import shlex
import sys
from pathlib import Path

import datasets
import nonvac
import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from PIL import Image

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/embeddings.md").read_text(encoding="utf-8")
IMAGE_MODEL = "facebook/dinov2-small"
TEXT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SMALL = ["--size", "28"]

specification = importlib.util.spec_from_file_location("embed", ROOT / "examples/embed.py")
script = importlib.util.module_from_spec(specification)
specification.loader.exec_module(script)


@pytest.fixture
def embed(monkeypatch):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["embed.py", *arguments])
        script.main()
        return dict(np.load(arguments[2]))

    return run


def pictures(count, seed=0):
    return np.random.default_rng(seed).integers(256, size=(count, 32, 32, 3), dtype=np.uint8)


def write(path, pixels, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, **options)


def tiny_resnet(folder, seed):
    torch.manual_seed(seed)
    config = transformers.ResNetConfig(embedding_size=4, hidden_sizes=[8], depths=[1])
    transformers.ResNetModel(config).save_pretrained(folder)
    Path(folder, "preprocessor_config.json").write_text('{"image_mean": [0.5, 0.5, 0.5], "image_std": [1, 1, 1]}')


def test_cifars_files_give_the_class_token_of_the_librarys_own_preprocessing(embed):
    images = pictures(3)
    rows = np.column_stack([[9, 0, 3], images.transpose(0, 3, 1, 2).reshape(3, -1)]).astype(np.uint8)
    Path("cifar").mkdir()
    Path("cifar/data_batch_1.bin").write_bytes(rows[:2].tobytes())
    Path("cifar/data_batch_1.bin.xz").write_bytes(lzma.compress(rows[:2].tobytes()))
    Path("cifar/test_batch.bin.xz").write_bytes(lzma.compress(rows[2:].tobytes()))
    found = embed(IMAGE_MODEL, "cifar", "cifar.npz")
    assert (list(found["y_train"]), list(found["y_test"])) == (["truck", "airplane"], ["cat"])

    processor = transformers.BitImageProcessorPil.from_pretrained(IMAGE_MODEL, size={"shortest_edge": 224})
    with torch.no_grad():
        model = transformers.AutoModel.from_pretrained(IMAGE_MODEL)
        expected = model(**processor(list(images), return_tensors="pt")).pooler_output
    np.testing.assert_allclose(np.concatenate([found["x_train"], found["x_test"]]), expected, atol=1e-3)


def test_images_are_embedded_as_a_viewer_shows_them(embed, capsys):
    [picture] = pictures(1)
    turned = Image.Exif()
    turned[0x0112] = 6  # The viewer turns it a quarter clockwise.
    grey = picture[:, :, 0]
    write("photos/train/ash/1.png", picture)
    write("photos/train/ash/2.png", np.rot90(picture), exif=turned)
    write("photos/train/elm/a/3.png", grey)
    write("photos/train/elm/b/4.png", grey.astype(np.uint16) * 257)
    write("photos/test/ash/5.png", np.full((20, 40, 3), 255, np.uint8))
    write("photos/test/elm/6.png", np.zeros((32, 32, 4), np.uint8))
    write("photos/val/elm/7.png", picture)
    Path("photos/train/ash/.DS_Store").touch()
    found = embed(IMAGE_MODEL, "photos", "photos.npz", *SMALL)
    upright, sideways, eight_bits, sixteen_bits = found["x_train"]
    white, transparent = found["x_test"]
    assert (upright == sideways).all() and (eight_bits == sixteen_bits).all() and (white == transparent).all()
    assert (upright != eight_bits).any()
    assert list(found["y_train"]) == ["ash", "ash", "elm", "elm"]
    assert list(found["column_folder_train"]) == ["", "", "a", "b"]
    assert list(found["column_file_test"]) == ["ash/5.png", "elm/6.png"]
    assert "val is not read" in capsys.readouterr().err


def test_it_goes_on_after_an_interruption_but_takes_no_piece_of_other_rows_or_another_model(embed, monkeypatch):
    for number, picture in enumerate(pictures(6)):
        write(f"photos/{['car', 'train'][number // 3]}/{number}.png", picture)
    monkeypatch.setattr(script, "ROWS_IN_A_PIECE", 2)
    embed_row = script.embed_row

    def rows_embedded_after(change, *options):
        calls = []

        def interrupted_once(*arguments):
            calls.append(arguments)
            if len(calls) == 6:
                raise KeyboardInterrupt
            return embed_row(*arguments)

        tiny_resnet("model", seed=0)
        monkeypatch.setattr(script, "embed_row", interrupted_once)
        with pytest.raises(KeyboardInterrupt):
            embed("model", "photos", "resumed.npz", *SMALL)
        change()
        resumed = embed("model", "photos", "resumed.npz", *SMALL, *options)
        count = len(calls) - 6
        assert (resumed["x"] == embed("model", "photos", "whole.npz", *SMALL, *options)["x"]).all()
        assert resumed["x"].shape == (6, 8) and not Path("resumed.npz.pieces").exists()
        return count

    assert rows_embedded_after(lambda: None) == 2
    assert rows_embedded_after(lambda: write("photos/car/0.png", pictures(1, seed=1)[0])) == 4
    assert rows_embedded_after(lambda: tiny_resnet("model", seed=1)) == 6
    assert rows_embedded_after(lambda: None, "--size", "32") == 6


def test_a_model_of_images_and_texts_embeds_with_its_vision_tower(embed):
    tower = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = transformers.CLIPConfig(text_config=tower, vision_config=tower | {"image_size": 28, "patch_size": 14})
    tiny_resnet("model", seed=0)
    transformers.CLIPModel(config).save_pretrained("model")
    write("photos/ash/1.png", pictures(1)[0])
    assert embed("model", "photos", "photos.npz", *SMALL)["x"].shape == (1, 8)


def test_texts_get_the_mean_of_their_tokens_and_keep_their_labels_and_ids(embed):
    texts = ['a "quoted",\nbroken line', "NA", "word " * 1000]
    table = pd.DataFrame({"text": texts, "label": ["3.10", "NA", "3.1"], "author": ["07", "07", "7"]})
    table.to_csv("texts.csv", index=False)
    found = embed(TEXT_MODEL, "texts.csv", "texts.npz")
    assert (list(found["y"]), list(found["column_author"])) == (["3.10", "NA", "3.1"], ["07", "07", "7"])

    tokens = transformers.AutoTokenizer.from_pretrained(TEXT_MODEL)(texts, padding=True, truncation=True)
    ids, mask = torch.tensor(tokens["input_ids"]), torch.tensor(tokens["attention_mask"])
    with torch.no_grad():
        states = transformers.AutoModel.from_pretrained(TEXT_MODEL)(ids, mask).last_hidden_state
    expected = (states * mask[:, :, None]).sum(dim=1) / mask.sum(dim=1, keepdim=True)
    np.testing.assert_allclose(found["x"], expected, atol=1e-4)


def test_hugging_faces_class_numbers_become_names_and_its_mark_for_no_label_is_refused(embed):
    def embed_with(labels):
        features = {"text": datasets.Value("string"), "label": datasets.ClassLabel(names=["sour", "sweet"])}
        rows = datasets.Dataset.from_dict({"text": ["honey", "lemon"], "label": labels}, datasets.Features(features))
        rows.to_parquet("texts.parquet")
        return embed(TEXT_MODEL, "texts.parquet", "texts.npz")

    assert list(embed_with([1, 0])["y"]) == ["sweet", "sour"]
    with pytest.raises(SystemExit, match="row 2: the label is missing"):
        embed_with([1, -1])


@pytest.mark.parametrize(
    "file, content, message",
    [
        ("rows.csv", b"body,label\na,b\n", "must name two of the columns of rows.csv: body, label"),
        ("rows.csv", b"text,label\na,b\na,b,c\n", "line 3: there are 3 cells"),
        ("rows.csv", b"text,label\n\xff,b\n", "rows.csv cannot be read"),
        ("rows.csv", b"text,label\n", "no rows"),
        ("rows/data_batch_1.bin", bytes(3000), "no whole batch"),
        ("rows/1.png", b"", "1.png has no class"),
        ("rows/ash/notes.txt", b"", "notes.txt is no image"),
        ("rows/ash/1.png", b"broken", "1.png cannot be read"),
    ],
)
def test_bad_input_is_named(embed, file, content, message):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_bytes(content)
    tiny_resnet("model", seed=0)
    with pytest.raises(SystemExit, match=message):
        embed("model", Path(file).parts[0], "rows.npz")


def follow(heading, embed, command):
    """Runs the commands under a heading of the manual, and gives the run that they stored."""
    section = MANUAL.split(f"# {heading}\n")[1]
    lines = re.search("```sh\n(.*?)```", section, re.DOTALL)[1]
    assert len(lines.splitlines()) < 10
    before = set(Path().glob("runs/*/record.json"))
    for line in lines.replace("\\\n", "").splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "python":
            embed(*arguments[1:], *SMALL)
        elif program == "nonvac":
            done = command(*arguments)
            assert done.returncode == 0, done.stdout + done.stderr
    [record] = set(Path().glob("runs/*/record.json")) - before
    return nonvac.load(record.parent)


def test_the_manual_leads_from_a_folder_of_images_to_a_certificate(embed, command):
    for number, picture in enumerate(pictures(120)):
        channel = number % 2
        picture[:, :, channel] = 255
        write(f"photos/{['red', 'green'][channel]}/img_{number:04}.png", picture)
    run = follow("From a folder of images", embed, command)
    assert run.certificates["twin"].bound < 0.3 and IMAGE_MODEL in repr(run)
    run = follow("A probe that is trained on all rows", embed, command)
    assert "encoder-independent" in run.certificates["tangent"].assumes
    assert set(run.weights()) == {"0.weight", "0.bias"}


def test_the_manual_leads_from_a_table_of_texts_to_a_certificate(embed, command):
    random = np.random.default_rng(0)
    words = {
        "food": ["bread", "soup", "cheese", "apple", "rice", "butter", "onion", "pasta", "honey", "salad"],
        "travel": ["train", "hotel", "flight", "ticket", "beach", "luggage", "airport", "map", "ferry", "visa"],
    }
    topics = random.choice(list(words), 120)
    texts = [" ".join(random.choice(words[topic], 6)) for topic in topics]
    pd.DataFrame({"body": texts, "topic": topics}).to_csv("reviews.csv", index=False)
    run = follow("From a table of texts", embed, command)
    assert run.certificates["twin"].bound < 0.3 and TEXT_MODEL in repr(run)

    pd.DataFrame({"body": texts, "topic": topics, "user_id": np.arange(120) // 2}).to_csv("reviews.csv", index=False)
    embed(TEXT_MODEL, "reviews.csv", "reviews.npz", "--text", "body", "--label", "topic")
    refused = command("fit", "reviews.npz")
    assert refused.returncode == 2 and "user_id" in refused.stderr
    assert command("fit", "reviews.npz", "--group", "user_id", "--set", "train.max_epochs=2").returncode == 0
    names = {}
    exec(re.search("```python\n(.*?)```", MANUAL, re.DOTALL)[1], names)  # noqa: S102
    assert names["model"].certificates_["scout"].groups == 30
