"""Files as people save them, turned into tables, documents and lines."""
