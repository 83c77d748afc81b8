"""A tour that a script builds gives its links, or a refusal with the line."""

import pytest
from PIL import Image

from roomwalk.errors import InputError
from roomwalk.tours import read_tour
from roomwalk.tours.layout import links_from
from tests.tours.synthetic import save_panorama

# In each, the tour starts in the hall, whose door to the den is at a heading of 100°.
PANNELLUM = """/* Before */ const config = {default: {firstScene: "hall"}, scenes: {
  den: {panorama: "b.png", hotSpots: [{sceneId: "hall", yaw: -90}]},
  hall: {panorama: "a.png", northOffset: 10, hotSpots: [{type: "scene", sceneId: "den", yaw: 90}]},
}}; /* After */"""
KRPANO = """<krpano startscene="hall">
<scene name="den"><image><sphere url="b.png"/></image><hotspot ath="-90" linkedscene="hall"/>
</scene>
<scene name="hall" heading="10"><image><sphere url="a.png"/></image>
<hotspot ath="90" linkedscene="den"/></scene>
</krpano>"""
PSV = """const options = {startNodeId: "hall", nodes: [
  {id: "den", panorama: "b.png", links: [{nodeId: "hall", yaw: "-80deg"}]},
  {id: "hall", panorama: "a.png", links: [{nodeId: "den", yaw: "100deg"}]},
]};"""
MARZIPANO = """var APP_DATA = {scenes: [
  {id: "hall", levels: [], linkHotspots: [{yaw: 1.5, target: "den"}]},
  {id: "den", levels: [], linkHotspots: [{yaw: -1.5, target: "hall"}]},
]};"""
BEFORE, AFTER = "/* Before */", "/* After */"
DOOR, LINKED = '[{type: "scene", sceneId: "den", yaw: 90}]', 'linkedscene="den"'
HELPER = "function to(sceneId, left = 0) { const yaw = left ? -90 : 90; return {sceneId, yaw}; }"
NESTED = '<action name="door">go(); door();</action><action name="go">loadscene(den);</action>'
BY_NAME = '<action name="door">loadscene(get(where));</action></krpano>'
BY_MARKER = "markers.addEventListener('select-marker', e => tour.setCurrentNode(e.marker.id))"
AT_START = '><action name="go" autorun="onstart">{}</action>'


@pytest.fixture
def read(tmp_path):
    save_panorama(tmp_path / "a.png"), save_panorama(tmp_path / "b.png")

    def changed(text, *changes, **options):
        file = tmp_path / ("t.xml" if text == KRPANO else "t.js")
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert text.count(old) == 1
            text = text.replace(old, new)
        file.write_text(text, "utf-8")
        return read_tour(file, **options)

    return changed


def short(value):
    return str(value)[-30:]


@pytest.mark.parametrize(
    "tour",
    [
        (PANNELLUM, 'sceneId: "den"', 'target: "Den"'),
        (PANNELLUM, "yaw: 90", "yaw: y", BEFORE, "let y = 0; y = 90;"),
        (PANNELLUM, "yaw: 90", "yaw: y", BEFORE, "var y = 90;", AFTER, "var y = 5"),
        (PANNELLUM, "yaw: 90", "yaw: y", BEFORE, "let y = 30; y += 60;"),
        (PANNELLUM, "yaw: 90", "yaw: 5, yaw: Math.round(89.5)"),
        (PANNELLUM, DOOR, '[to("den")]', AFTER, HELPER),
        (PANNELLUM, DOOR, "doors.hall", BEFORE, f"const doors = {{}}; doors.hall = {DOOR};"),
        (PANNELLUM, DOOR, "[...more]", BEFORE, f"const more = []; more.push(...{DOOR});"),
        (PANNELLUM, DOOR, "[]", AFTER, 'v.addHotSpot({sceneId: "den", yaw: 90}, "hall")'),
        (PANNELLUM, "t: 10", "t: 5", AFTER, "config.scenes.hall.northOffset = 10;"),
        (PANNELLUM, AFTER, "onclick = () => { config.scenes.hall.northOffset = 5; };"),
        (PANNELLUM, AFTER, "const other = [...document.images]; delete cache.old;"),
        (PANNELLUM, AFTER, "frames.forEach(() => {view.yaw += 1});"),
        (PANNELLUM, "den: {", "den: {title: translate('Den'), "),
        (PANNELLUM, "[{type", "[{yaw: f(), text: 'Lamp'}, {type"),
        (KRPANO, ' startscene="hall">', AT_START.format("loadscene(hall, null);")),
        (KRPANO, ' startscene="hall">', AT_START.format("copy(startscene, scene[1].name);")),
        (KRPANO, LINKED, 'ondown="loadscene(den);"'),
        (KRPANO, LINKED, 'onclick="loadpanoscene(t.xml, den);"'),
        (KRPANO, LINKED, 'onclick="transition(spot1, 10, 0, den);"'),
        (KRPANO, LINKED, 'onclick="door()"', "</krpano>", f"{NESTED}</krpano>"),
        (
            KRPANO,
            'ath="90"',
            'name="a" ath="5"',
            '"den"/></s',
            '"den"/><hotspot name="A" ATH="90"/></s',
        ),
        (KRPANO, "</krpano>", "<action>addhotspot(logo);</action></krpano>"),
        (PSV, 'startNodeId: "hall"', 'startNodeID: "Hall"'),
    ],
    ids=short,
)
def test_the_link_is_read(tour, read):
    found = read(*tour)
    assert (list(found.viewpoints), found.warnings) == (["hall", "den"], ())
    assert links_from("hall", found.viewpoints)["den"].heading == pytest.approx(100)


@pytest.mark.parametrize(
    ("tour", "line"),
    [
        ((PANNELLUM, "t: 10", "t: north()"), 3),
        ((PANNELLUM, DOOR, "spots()"), 3),
        ((PANNELLUM, DOOR, "loaded.spots || []"), 3),
        ((PANNELLUM, 'sceneId: "den"', "sceneId: next()"), 3),
        ((PANNELLUM, 'sceneId: "den"', 'goesTo: "den"'), 3),
        ((PANNELLUM, 'sceneId: "den"', "clickHandlerFunc: () => v.loadScene(next)"), 3),
        ((PANNELLUM, ", yaw: 90", ""), 3),
        ((PANNELLUM, '"b.png"', "photoOf(2)"), 2),
        ((PANNELLUM, "yaw: 90", "yaw: y + 1", BEFORE, "let y = 0; y = f();"), 1),
        ((PANNELLUM, "[{type", "[...more(), {type"), 3),
        ((PANNELLUM, "scenes: {", "scenes: {...upstairs,"), 1),
        ((PANNELLUM, AFTER, "for (const id of ids) config.scenes[id] = make(id);"), 4),
        ((PANNELLUM, AFTER, 'v.addHotSpot({sceneId: "den", yaw: 5})'), 4),
        ((PANNELLUM, AFTER, "v.addScene(name, scene)"), 4),
        ((PANNELLUM, AFTER, "config.scenes.den.hotSpots.push(f())"), 4),
        ((PANNELLUM, AFTER, "if (x) config.scenes.den.hotSpots.push({})"), 4),
        ((PANNELLUM, AFTER, "for (s of all) s.hotSpots.push({sceneId: 'hall', yaw: 0})"), 4),
        ((PANNELLUM, AFTER, "config.scenes.den.hotSpots.pop()"), 4),
        ((PANNELLUM, AFTER, "s.hotSpots.forEach(h => {h.yaw += 9})"), 4),
        ((PANNELLUM, AFTER, "for (const h of s.hotSpots) h.yaw = -h.yaw"), 4),
        ((PANNELLUM, AFTER, "for (s of all) s.hotSpots = [{sceneId: s.next, yaw: 0}]"), 4),
        ((PANNELLUM, AFTER, "delete config.scenes.den"), 4),
        ((PANNELLUM, AFTER, "config.scenes.hall.northOffset += 5"), 4),
        ((PANNELLUM, AFTER, "Object.assign(config.scenes.den, more)"), 4),
        ((MARZIPANO, "[{yaw: 1.5", "[...more, {yaw: 1.5"), 2),
        ((PSV, "nodes: [", "nodes: [...upstairs,"), 1),
        ((PSV, 'yaw: "100deg"', "position: spot(100)"), 3),
        ((PSV, ', yaw: "100deg"', ""), 3),
        ((PSV, 'nodeId: "den"', 'id: "den"'), 3),
        ((PSV, '"a.png"', '"a.png", markers: [{}]', "]};", f"]}};{BY_MARKER}"), 4),
        ((PSV, "{start", '{container: "a", sphereCorrection: {pan: 1}, start'), 1),
        ((KRPANO, 'ath="90"', "ath=90"), 5),
        ((KRPANO, 'ath="90"', 'ath="calc:door"'), 5),
        ((KRPANO, 'heading="10"', 'heading="10°"'), 4),
        ((KRPANO, LINKED, 'onclick="loadpano(gone.xml)"'), 5),
        ((KRPANO, LINKED, 'onclick="skin_nextscene(-1)"'), 5),
        ((KRPANO, LINKED, 'onclick="door()"', "</krpano>", BY_NAME), 5),
        ((KRPANO, 'heading="10"', 'onstart="addhotspot(a); set(a.linkedscene, den);"'), 4),
        ((KRPANO, '<hotspot ath="90"', '<include url="doors.xml"/><hotspot ath="90"'), 5),
        ((KRPANO, LINKED, 'linkedscene="loft"', "</krpano>", '<include url="l.xml"/></krpano>'), 6),
    ],
    ids=short,
)
def test_what_cannot_be_worked_out_is_refused_with_its_line(tour, line, read):
    with pytest.raises(InputError, match=rf"t\.(js|xml), line {line}\b.*--link-page"):
        read(*tour)
    found = read(*tour, link_page=True)
    assert found.needs_links
    assert len(found.viewpoints) == 2


def test_the_link_page_keeps_the_links_that_can_be_read(read):
    found = read(PANNELLUM, DOOR, "spots()", link_page=True).viewpoints
    assert (found["hall"].links, found["den"].links["hall"].yaw) == ({}, -90)


@pytest.mark.parametrize(
    ("tour", "warning"),
    [
        ((PANNELLUM, "[{type", '[{type: "scene", yaw: 1}, {type'), "names no scene"),
        ((KRPANO, "</krpano>", '<include url="map.xml"/></krpano>'), "read without it"),
        ((PSV, 'startNodeId: "hall"', 'startNodeId: "loft"'), "starts at 'loft'"),
    ],
    ids=short,
)
def test_a_fault_that_loses_no_link_is_a_warning(tour, warning, read):
    found = read(*tour)
    assert {name: list(place.links) for name, place in found.viewpoints.items()} == {
        "hall": ["den"],
        "den": ["hall"],
    }
    assert [warning in text for text in found.warnings] == [True]


@pytest.mark.parametrize(
    "tour",
    [
        (PANNELLUM, "den: {", "den: {floor: -1, ", "hall: {", "hall: {floor: 'plan.png', "),
        (KRPANO, 'name="den"', 'name="den" floor="-1"'),
        (PSV, '{id: "den",', '{id: "den", data: {floor: -1},'),
        (MARZIPANO, '{id: "den",', '{id: "den", floor: -1,'),
    ],
    ids=short,
)
def test_a_floor_that_is_a_number_is_read(tour, read):
    found = read(*tour).viewpoints
    assert (found["hall"].floor, found["den"].floor) == (None, -1)


def test_a_copy_is_one_tour_and_a_changed_copy_is_a_choice(read, tmp_path):
    read(PANNELLUM)
    (tmp_path / "french.js").write_text(PANNELLUM.replace("den: {", "den: {title: 'Bureau', "))
    assert read_tour(tmp_path).warnings == ()
    (tmp_path / "t - Copy.js").write_text(PANNELLUM.replace("yaw: 90", "yaw: 45"))
    with pytest.raises(InputError, match=r"holds 2 tours .*t - Copy\.js"):
        read_tour(tmp_path)


def test_a_backup_is_not_read_for_having_photos_that_the_tour_lacks(read, tmp_path):
    read(KRPANO)
    (tmp_path / "tour.xml").write_text(KRPANO.replace(".png", "_new.png"))
    with pytest.raises(InputError, match="holds 2 tours"):
        read_tour(tmp_path)
    cover = "pannellum.viewer('cover', {panorama: 'gone.png'})"
    (tmp_path / "index.html").write_text(
        f"<script>{cover}; embedpano({{xml: 'tour.xml'}})</script>"
    )
    assert read_tour(tmp_path).file.name == "tour.xml"


@pytest.mark.parametrize("name", ["tour.js", "tour.json"])
@pytest.mark.parametrize("has_page", [False, True])
def test_an_old_copy_never_stands_in_for_a_broken_tour(name, has_page, read, tmp_path):
    read(PANNELLUM)
    (tmp_path / name).write_text(PANNELLUM[:-30])
    if has_page:
        (tmp_path / "index.html").write_text(f"<script>pannellum.load('{name}')</script>")
    with pytest.raises(InputError, match=rf"{name}, line .* instead.*\bt\.js"):
        read_tour(tmp_path)


@pytest.mark.parametrize(
    ("name", "encoding"), [("t.yaml", "utf-8-sig"), ("t.yaml", "utf-16"), ("t.yaml.txt", "utf-8")]
)
def test_a_tour_from_notepad_is_found_in_its_folder(name, encoding, tmp_path):
    text = "  viewpoints:\r\n    a: {photo: a.png, links: {b: 9}}\r\n    b: {photo: b.png}"
    (tmp_path / name).write_text(text, encoding)
    assert read_tour(tmp_path).has_links


def test_two_eyes_in_one_krpano_image_are_not_taken_for_a_sphere(read):
    stereo = '<image stereo="true" stereoformat="TB"><sphere url="b.png"/>'
    found = read(KRPANO, '<image><sphere url="b.png"/>', stereo)
    assert "both eyes" in found.viewpoints["den"].problem


def test_a_preview_in_place_of_missing_tiles_is_named(read, tmp_path):
    (folder := tmp_path / "tiles" / "hall").mkdir(parents=True)
    Image.new("RGB", (16, 96)).save(folder / "preview.jpg")
    tour = read(MARZIPANO, '"hall", levels: []', '"hall", levels: [{size: 512, tileSize: 512}]')
    assert tour.viewpoints["hall"].panorama.files == (folder / "preview.jpg",)
    assert "preview.jpg are missing" in tour.warnings[0]


def test_the_start_that_krpanos_page_gives_outranks_the_xmls(read, tmp_path):
    read(KRPANO)
    call = "embedpano({xml: 't.xml', vars: {startscene: 'den'}})"
    (tmp_path / "index.html").write_text(f"<script>{call}</script>")
    for source in (tmp_path / "index.html", tmp_path):
        assert list(read_tour(source).viewpoints) == ["den", "hall"]
