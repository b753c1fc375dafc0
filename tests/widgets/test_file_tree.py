from evstudio.recordings.labels import Labels
from evstudio.widgets.common.file_tree import FileTree, files_after
from evstudio.widgets.common.theme import DARK
from evstudio.widgets.common.value import Value
from tests.user import pixels_of


def test_the_tree_reveals_a_deep_file_and_follows_the_disk(qtbot, tmp_path):
    deep = tmp_path / "train" / "lemon" / "a.raw"
    deep.parent.mkdir(parents=True)
    for path in (deep, *(tmp_path / name for name in ("t-10.raw", "t-2.raw", "a.pdf", ".b.raw"))):
        path.touch()
    qtbot.addWidget(tree := FileTree(Value(DARK)))

    def names():
        return [tree.topLevelItem(row).text(0) for row in range(tree.topLevelItemCount())]

    tree.show_folder(tmp_path)
    tree.reveal(deep)
    qtbot.waitUntil(lambda: tree.currentItem() is not None)
    assert names() == ["train", "t-2.raw", "t-10.raw"]
    (tmp_path / "t-2.raw").rename(tmp_path / "t-3.raw")
    qtbot.waitUntil(lambda: names() == ["train", "t-3.raw", "t-10.raw"])
    assert tree.currentItem() is tree.item_of(deep)
    (tmp_path / "train").rename(tmp_path / "test")
    qtbot.waitUntil(lambda: names()[0] == "test")
    assert tree.item_of(deep) is None


def test_a_recording_is_tagged_once_it_has_labels_beside_it_or_in_the_data_folder(qtbot, tmp_path):
    plain, beside, spared = paths = [tmp_path / f"{name}.raw" for name in "abc"]
    for path in paths:
        path.touch()
    Labels.spare(spared).parent.mkdir(parents=True)
    Labels().write(Labels.spare(spared))
    qtbot.addWidget(tree := FileTree(Value(DARK)))
    tree.show_folder(tmp_path)
    qtbot.waitUntil(lambda: tree.topLevelItemCount() == 3)

    def mark(path):
        area = tree.visualItemRect(tree.item_of(path))
        return pixels_of(tree.viewport().grab(area).toImage())[:, :18].tobytes()

    assert mark(plain) == mark(beside) != mark(spared)
    Labels().write(Labels.beside(beside))
    qtbot.waitUntil(lambda: mark(beside) == mark(spared))


def test_stepping_through_files_follows_no_link_in_a_circle(tmp_path):
    first, second = tmp_path / "a" / "a.es", tmp_path / "b" / "b.es"
    for path in (first, second):
        path.parent.mkdir()
        path.touch()
    (tmp_path / "b" / "up").symlink_to(tmp_path)
    assert list(files_after(first, tmp_path, 1)) == [second]
