# OLD
from maculamap.disk_list import DiskList

Shelf = DiskList
