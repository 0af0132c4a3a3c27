#!/usr/bin/env bash
# Installs the wheel, the sdist and the Git checkout outside the project, and runs the main job in
# each. OLDEST and NEWEST name the Pythons for the two ends of the declared range.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset VIRTUAL_ENV PYO3_PYTHON
(cd "$project" && .venv/bin/maturin build --release --locked --out "$scratch" && .venv/bin/maturin sdist --out "$scratch")
cd "$scratch"
wheel=$(echo ./*manylinux*.whl)
# The two builds from source share their compiled dependencies.
export CARGO_TARGET_DIR="$scratch/target"

try() {
    local python=$1
    shift
    "$python" -m venv --clear env
    env/bin/pip install --quiet "$@"
    (cd "$(mktemp -d -p .)" && ../env/bin/warpmatch demo | grep -i simulated)
    env/bin/python -c "import sys, numpy; print('Python', sys.version.split()[0], 'NumPy', numpy.__version__)"
    if ldd env/lib/*/site-packages/warpmatch/_core*.so | grep -Ei 'blas|lapack|omp'; then exit 1; fi
}

test_installed() {
    env/bin/pytest -q -p no:cacheprovider "$project"/tests/{dtw,cluster,neighbours,sparse,plot,demand,gesture}
}

# Every declared lower bound, as a pin. The oldest Matplotlib warns under a newer pyparsing.
unzip -p "$wheel" '*/METADATA' | sed -nE 's/^Requires-Dist: ([a-z0-9-]+) ?>=([0-9.]+).*/\1==\2.*/p' >oldest.txt
grep -q '^numpy==' oldest.txt
testers=(pytest hypothesis openpyxl scikit-image)
try "${OLDEST:-python3}" "$wheel"
try "${OLDEST:-python3}" "${wheel}[all]" --requirement oldest.txt "pyparsing<3.3" "${testers[@]}"
test_installed
try "${NEWEST:-python3}" "${wheel}[all]" "${testers[@]}"
test_installed
try python3 "$(echo ./*.tar.gz)[all]"
try python3 "git+file://$project"
