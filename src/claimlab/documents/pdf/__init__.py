"""PDF files. PDFium gives glyphs and drawn shapes, and their places on the page give the structure."""
