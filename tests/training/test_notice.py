import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_notice_credits_every_source_that_the_weights_learn_from():
    notice = " ".join((ROOT / "NOTICE").read_text("utf-8").lower().split())
    sources = tomllib.loads((ROOT / "training/corpus/sources.toml").read_text("utf-8")).values()
    makers = {source["maker"] for source in sources if source.get("split", "train") == "train"}
    assert len(makers) > 20
    assert [maker for maker in makers if maker.lower() not in notice] == []
