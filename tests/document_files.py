"""Writes the documents that tests read."""

import zipfile

import docx
from fpdf import FPDF
from PIL import Image

from claimlab.documents.reading import read_document
from claimlab.evidence.sections import document_pages

TABLE = [["Port", "Depth"], ["Velm", "12 m"], ["Orsk", "9 m"]]


def write_pdf(path, pages, table=None, password=None):
    """A page of None is a picture."""
    pdf = FPDF()
    pdf.set_font("helvetica", size=11)
    if password:
        pdf.set_encryption(password, password)
    for text in pages:
        pdf.add_page()
        pdf.multi_cell(0, 6, text) if text else pdf.image(Image.new("L", (40, 40)))
    if table:
        pdf.ln(10)
        with pdf.table(table):
            pass
    pdf.output(path)


def write_docx(path, paragraphs, table=None):
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    if table:
        grid = document.add_table(len(table), len(table[0]))
        for row, texts in zip(grid.rows, table, strict=True):
            for cell, text in zip(row.cells, texts, strict=True):
                cell.text = text
    document.save(path)


def pages_of(path, **options):
    return list(document_pages(read_document(path, **options).blocks, path.stem, path.stem, path.name))


def sentences_of(path, **options):
    """As an archive would cite them."""
    return [text for page in pages_of(path, **options) for _, text in page.sentences]


def write_opendocument(path, styles, body):
    names = {"o": "office", "s": "style", "t": "text", "b": "table"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for key, name in names.items())
    content = f"<o:automatic-styles>{styles}</o:automatic-styles><o:body>{body}</o:body>"
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("content.xml", f"<o:document-content {spaces}>{content}</o:document-content>")
