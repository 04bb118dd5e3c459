"""Read CSV files and workbooks as people save them, with one vocabulary of headings."""
