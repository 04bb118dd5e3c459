# OLD
from maculamap.photos.patterns import NamePattern as NamePattern
