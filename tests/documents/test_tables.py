import pytest

from claimlab.documents.tables import Cell, header_rows_of, table_blocks


def grid(text):
    """Rows are parted by "/" and cells by "|". "*" makes a cell bold, and "<" merges it with the one before."""
    rows = []
    for line in text.split("/"):
        rows.append([])
        for cell in line.split("|"):
            rows[-1].append(rows[-1][-1] if cell == "<" else Cell(cell.lstrip("*"), cell.startswith("*")))
    return rows


@pytest.mark.parametrize(
    ("table", "read"),
    [
        ("Port|Depth/Velm|12 m/Orsk|9 m", "Port: Velm; Depth: 12 m. Port: Orsk; Depth: 9 m."),
        ("Architect|Nora Pike/Builder|Oskar Lund", "Architect: Nora Pike. Builder: Oskar Lund."),
        ("Engineer|Ek/Opened|1950/Span|12 km", "Engineer: Ek. Opened: 1950. Span: 12 km."),
        ("Engineer|Ida Moss/Arches|12/Towers|4", "Engineer: Ida Moss. Arches: 12. Towers: 4."),
        ("Name|Velm/Population|1200/Area|30", "Name: Velm. Population: 1200. Area: 30."),
        ("Opened|1950/Staff|14/Boats|3", "Opened: 1950. Staff: 14. Boats: 3."),
        ("*Opened|*4 March 1950/Staff|14", "Opened: 4 March 1950. Staff: 14."),
        ("Velm|12|1950/Orsk|9|1961", "Velm; 12; 1950. Orsk; 9; 1961."),
        ("Berit|Nora Pike|Oslo/Dagny|Oskar Lund|Lund", "Berit; Nora Pike; Oslo. Dagny; Oskar Lund; Lund."),
        ("Ship|Captain|Home/Berit|Nora Pike|Oslo", "Ship: Berit; Captain: Nora Pike; Home: Oslo."),
        ("|2023|2024/Boats|5|6", "Boats; 2023: 5; 2024: 6."),
        ("Item|2024/Rent|$5/Fuel|$6", "Item: Rent; 2024: $5. Item: Fuel; 2024: $6."),
        ("Port|2023|2024/Velm|5|6", "Port: Velm; 2023: 5; 2024: 6."),
        ("Zoo|Cats|</|Old|Young/Velm|5|6", "Zoo: Velm; Cats, Old: 5; Cats, Young: 6."),
        ("Zoo|2023||2024|/|A|B|A|B/Velm|1|2|3|4", "Zoo: Velm; 2023, A: 1; 2023, B: 2; 2024, A: 3; 2024, B: 4."),
        ("Year|2023||2024/Zoo|A|B|A/Velm|1|2|3", "Year, Zoo: Velm; 2023, A: 1; 2023, B: 2; 2024, A: 3."),
        ("Port|Depth|Width/|m|km/Velm|12|3", "Port: Velm; Depth, m: 12; Width, km: 3."),
        ("*Port|*Boats/*Total|*14/Velm|9", "Port: Total; Boats: 14. Port: Velm; Boats: 9."),
        ("Ports|</Port|Boats/Velm|5/Port|Boats/Orsk|6", "Ports: Port: Velm; Boats: 5. Ports: Port: Orsk; Boats: 6."),
        (
            "*Port|*Boats/North|</Velm|5/South|</Orsk|6/Total|11/Source: the port.|<",
            "North: Port: Velm; Boats: 5. South: Port: Orsk; Boats: 6. Port: Total; Boats: 11. Source: the port.",
        ),
        ("*Port|*Land|*Boats/Total|<|11", "Total; Boats: 11."),
        ("*Plan|*Mon|*Tue/Pro|Closed|<", "Plan: Pro; Mon and Tue: Closed."),
        (
            "*Port|Velm|Orsk/*Depth|12 m|9 m/*Mayor|Ek|Bo",
            "Port: Velm; Depth: 12 m; Mayor: Ek. Port: Orsk; Depth: 9 m; Mayor: Bo.",
        ),
        ("Port|Boats|Cranes/*Velm|5|6/*Orsk|7|8", "Port: Velm; Boats: 5; Cranes: 6. Port: Orsk; Boats: 7; Cranes: 8."),
        ("*Mayor|Ek|*Depth|12 m/*Land|Oz|*Boats|5", "Mayor: Ek. Depth: 12 m. Land: Oz. Boats: 5."),
        ("*Port|*Boats/Velm|5/*Farm|*Cows/Elder|6", "Port: Velm; Boats: 5. Farm: Elder; Cows: 6."),
        ("Owner|Vela Group/Floors|12/Lifts|3", "Owner: Vela Group. Floors: 12. Lifts: 3."),
        ("Firm|Émile & Sons/Floors|12/Lifts|3", "Firm: Émile & Sons. Floors: 12. Lifts: 3."),
        ("Town|Age Group/Velm|3/Orsk|4", "Town: Velm; Age Group: 3. Town: Orsk; Age Group: 4."),
        ("Name:|Ida|Born:|1961/Town:|Leek|Joined:|1990", "Name: Ida. Born: 1961. Town: Leek. Joined: 1990."),
        ("|*2024|<|</Net|$|(1,204|)/Margin||4.1|%", "Net; 2024: $(1,204). Margin; 2024: 4.1%."),
        ("Item|Rate|Unit/Tax|4|%", "Item: Tax; Rate: 4; Unit: %."),
        ("Zoo|Cats|Cats/Zoo|Old|Young/Velm|5|6", "Zoo: Velm; Cats, Old: 5; Cats, Young: 6."),
        ("Zoo|2019|2020/A|2011|7/B|9|2020", "Zoo: A; 2019: 2011; 2020: 7. Zoo: B; 2019: 9; 2020: 2020."),
        ("Shop|1.3.2024|2 March 2024|08:00/Ash|4|5|6", "Shop: Ash; 1.3.2024: 4; 2 March 2024: 5; 08:00: 6."),
        ("Ash|1.3.2024|08:00/Elm|2.3.2024|09:00", "Ash; 1.3.2024; 08:00. Elm; 2.3.2024; 09:00."),
    ],
)
def test_each_value_has_its_own_names(table, read):
    assert " ".join(block.text for block in table_blocks(grid(table))) == read


def test_a_row_keeps_its_caption_its_page_and_every_column():
    [row] = table_blocks([["Plan", "Fee", "Note"], ["Pro", "$10", None]], "Fees:", 3, header_rows=1)
    assert (row.text, row.lead_in, row.page_number) == ("Fees: Plan: Pro; Fee: $10.", "Fees", 3)
    assert row.cells == (("Plan", "Pro"), ("Fee", "$10"), ("Note", ""))


def test_a_header_can_be_carried_to_the_rest_of_its_table():
    head = header_rows_of([["Ship", "Crew"], ["Berit", "12"]])
    assert [row.text for row in table_blocks([*head, ["Dagny", "18"]], header_rows=1)] == ["Ship: Dagny; Crew: 18."]
