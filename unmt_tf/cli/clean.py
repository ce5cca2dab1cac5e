"""Shows what the cache and the runs hold, and removes what is safe to remove.

It removes prepared data that no unfinished run needs, and the older checkpoints of finished runs.
It never removes a model, a download, or a file that the toolkit did not write.

python -m unmt_tf.clean --dry_run
python -m unmt_tf.clean
"""

from pathlib import Path

from absl import flags
from tqdm import tqdm

from data_prep.common.options import DEFAULT_CACHE, DataOptions
from unmt_tf.api.cleanup import clean
from unmt_tf.storage.runs import RUNS


def define_flags(values: flags.FlagValues) -> None:
    flags.DEFINE_boolean(
        "dry_run", False, "Show what would be removed, and remove nothing.", values
    )
    text = "The cache, if your runs set data.cache. Default: ~/.cache/unmt_tf."
    flags.DEFINE_string("cache", DEFAULT_CACHE, text, values)
    text = "A run, or a folder of runs. It may be given several times. Default: runs."
    flags.DEFINE_multi_string("run", [str(RUNS)], text, values)


def run(values: flags.FlagValues) -> None:
    cache = DataOptions(cache=values.cache).cache_folder
    items = clean(cache, [Path(folder).expanduser() for folder in values.run], values.dry_run)
    removed = "would be removed" if values.dry_run else "removed"
    for item in items:
        outcome = f"kept, since {item.kept_because}" if item.kept_because else removed
        print(f"{_size(item.size):>8}  {item.place}: {item.description}: {outcome}")
    print(
        f"{_size(sum(item.size for item in items if not item.kept_because)):>8}  {removed} in all"
    )


def _size(size: int) -> str:
    return tqdm.format_sizeof(size, "B")
