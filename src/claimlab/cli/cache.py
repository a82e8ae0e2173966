from claimlab.cache import Cache
from claimlab.cli.options import CommonOptions, parse


class Options(CommonOptions):
    """claimlab cache        shows the cache's size
    claimlab cache clear  empties it; saved models keep working"""


def main(arguments: list[str]) -> None:
    cache = Cache(parse(Options, [word for word in arguments if word != "clear"]).cache)
    if "clear" in arguments:
        cache.clear()
    sizes = cache.sizes()
    print(cache.folder)
    for kind, size in (sizes | {"total": sum(sizes.values())}).items():
        print(f"  {kind:<12}{size / 1e6:10.1f} MB")
