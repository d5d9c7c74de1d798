"""Put random templates through outages, and report any damage, frozen edit or failure to recover."""

import argparse
import sys
from collections import Counter

from tools.fuzz_outages import checks, grammar


def main():
    parser = argparse.ArgumentParser(prog="python -m tools.fuzz_outages", description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first case")
    parser.add_argument("--count", type=int, default=1000, help="how many cases to try")
    parser.add_argument("--show", action="store_true", help="print each template that has a finding")
    options = parser.parse_args()
    counts = Counter()
    for seed in range(options.seed, options.seed + options.count):
        try:
            found = checks.findings(seed)
        except checks.Unusable as reason:
            counts["unusable"] += 1
            print(f"{seed}: unusable: {reason}")
            continue
        counts[found[0].kind if found else "passed"] += 1
        if found:
            print(f"{seed}: {found[0].kind}: {found[0].detail}", flush=True)
            print(grammar.case(seed).text + "\n" if options.show else "", end="")
    print(", ".join(f"{count} {kind}" for kind, count in counts.most_common()))
    return bool(counts.keys() - {"passed", "unusable"})


if __name__ == "__main__":
    sys.exit(main())
