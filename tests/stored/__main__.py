from skstruct._core.fitting import FORMAT_VERSION
from tests.stored import make, uses

make.write_all()
uses.write_all(make.folder(FORMAT_VERSION))
