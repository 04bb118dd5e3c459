"""Fetch photos from the hospital's DICOM archive (PACS), and send files to it."""
