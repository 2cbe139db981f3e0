"""The sizes past which input is refused. Each lies well above what real evaluations bring."""

CLASSES = 10_000
SLICES = 100_000
MODELS = 1_000
COLUMNS = 50_000
CELL_CHARACTERS = 1_000_000
JSON_DEPTH = 100
UNPACKED_BYTES = 2 * 1024**3
SHEET_CELLS = 50_000_000
# A sheet that spans more cells than this has to fill one in every SHEET_SPARSENESS of them.
SPARSE_SHEET_CELLS = 2_000_000
SHEET_SPARSENESS = 50
