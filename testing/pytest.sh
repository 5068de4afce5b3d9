#!/bin/sh
# Usage: pytest.sh PYTHON TEST_FILE [PYTEST_ARGUMENTS...]
python=$1
shift
# One thread, so that the reference ranks can be forked.
export OMP_NUM_THREADS=1 MKL_NUM_THREADS=1 GLOO_SOCKET_IFNAME=lo TMPDIR="$TEST_TMPDIR"
export HF_HUB_OFFLINE=1 TOKENIZERS_PARALLELISM=false PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
exec "$python" -m pytest --quiet --tb=short -p no:cacheprovider -p testing.support.fixtures \
  --import-mode=importlib -m "${PYTEST_MARKS-not slow}" --rootdir=. --basetemp="$TEST_TMPDIR/pytest" \
  -o tmp_path_retention_policy=failed --junitxml="$XML_OUTPUT_FILE" "$@"
