from vault.markdown.plain_text import to_plain_text


def test_markup_and_comments_are_removed_from_every_line():
    assert to_plain_text("# A **b**\n\n- [[c|d]] %% e\nf %%\n> [g](h) `i`") == "A b d g i"


def test_comment_text_can_be_kept():
    assert to_plain_text("a %% b %%", keep_comments=True) == "a b"


def test_image_alt_text_can_be_removed():
    assert to_plain_text("![logo](a.png) Title") == "logo Title"
    assert to_plain_text("[![badge](a.svg)](b) Title", keep_images=False) == "Title"
