"""A slip in a tour file gives the tour that was meant, or is named."""

import re

import pytest
from PIL import Image

from roomwalk.errors import InputError
from roomwalk.tours import read_tour
from roomwalk.tours.layout import links_from
from tests.tours.synthetic import save_panorama

# In each, the tour starts in the hall, whose centre faces 10°. The den is 90° to the right of that.
YAML = """viewpoints:
  hall: {photo: a.png, heading: 10, links: {den: 90}}
  den: {photo: b.png, links: {hall: -90}}
"""
PANNELLUM = """/* Before */ const config = {default: {firstScene: "hall"}, scenes: {
  den: {panorama: "b.png", hotSpots: [{sceneId: "hall", yaw: -90}]},
  hall: {panorama: "a.png", northOffset: 10, hotSpots: [{type: "scene", sceneId: "den", yaw: 90}]},
}}; /* After */"""
OLD_PANNELLUM = PANNELLUM.replace("config", "old").replace("90", "45")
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
GPS = """const nodes = [
  {id: "hall", panorama: "a.png", gps: [10, 60, 300], links: [{nodeId: "den"}]},
  {id: "den", panorama: "b.png", gps: [10.0001, 60, 300], links: [{nodeId: "hall"}]},
];"""
MARZIPANO = """var APP_DATA = {scenes: [
  {id: "hall", levels: [], linkHotspots: [{yaw: 1.5, target: "den"}]},
  {id: "den", levels: [], linkHotspots: [{yaw: -1.5, target: "hall"}]},
]};"""
JSON = """{"scenes": {"den": {"panorama": "b.png"},
  "hall": {"panorama": "a.png", "hotSpots": [{"sceneId": "den", "yaw": 90}]}}}"""
NESTED = '<action name="door">go(); door();</action><action name="go">loadscene(den);</action>'
MOVED = '<hotspot name="A" ATH="90"/>'
TWIN = '<hotspot name="a" ath="5" linkedscene="loft"/><hotspot name="a" ath="90"'
BY_NAME = '<action name="door">loadscene(get(where));</action>'
BY_MARKER = "markers.addEventListener('select-marker', e => tour.setCurrentNode(e.marker.id))"
BY_NIGHT = '<image if="night"><sphere url="a.png"/></image><hotspot ath="-90"'
AT_START = '><action name="go" autorun="onstart">{}</action>'


@pytest.fixture
def read(tmp_path):
    save_panorama(tmp_path / "a.png"), save_panorama(tmp_path / "b.png")

    def changed(text, *changes):
        file = tmp_path / {YAML: "t.yaml", KRPANO: "t.xml", JSON: "t.json"}.get(text, "t.js")
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            assert text.count(old) == 1
            text = text.replace(old, new)
        file.write_text(text, "utf-8")
        return read_tour(file)

    return changed


def short(value):
    return str(value)[-30:]


@pytest.mark.parametrize(
    "tour",
    [
        (PANNELLUM, 'sceneId: "den"', 'target: "Den"'),
        (PANNELLUM, "yaw: 90", "yaw: y", "/* Before */", "let y = 0; y = 90;"),
        (PANNELLUM, "yaw: 90", "yaw: y", "/* Before */", "var y = 90;", "/* After */", "var y = 5"),
        (PANNELLUM, "yaw: 90", "yaw: y", "/* Before */", "let y = 30; y += 60;"),
        (PANNELLUM, "t: 10", "t: 5", "/* After */", "config.scenes.hall.northOffset = 10;"),
        (PANNELLUM, "/* After */", "onclick = () => { config.scenes.hall.northOffset = 5; };"),
        (PANNELLUM, "/* After */", "const other = [...document.images, {a: 1, a: 2}];"),
        (KRPANO, ' startscene="hall">', AT_START.format("loadscene(hall, null);")),
        (KRPANO, ' startscene="hall">', AT_START.format("copy(startscene, scene[1].name);")),
        (KRPANO, 'linkedscene="den"', 'ondown="loadscene(den);"'),
        (KRPANO, 'linkedscene="den"', 'onclick="door()"', 'l">\n<scene', f'l">{NESTED}<scene'),
        (KRPANO, 'ath="90"', 'name="a" ath="5"', '"den"/></s', f'"den"/>{MOVED}</s'),
        (KRPANO, 'linkedscene="den"', 'onclick="skin_nextscene(-1)"'),
        (KRPANO, 'linkedscene="den"', 'onclick="skin_nextscene_loop(+1);"'),
        (KRPANO, '<hotspot ath="-90"', BY_NIGHT.replace("night", "webvr.isenabled")),
        (PSV, 'startNodeId: "hall"', 'startNodeID: "Hall"'),
        (PANNELLUM, "/* After */", "frames.forEach(() => {view.yaw += 1}); delete cache.old;"),
    ],
    ids=short,
)
def test_the_tour_that_was_meant_is_read(tour, read):
    found = read(*tour)
    assert (list(found.viewpoints), found.warnings) == (["hall", "den"], ())
    assert links_from("hall", found.viewpoints)["den"].heading == pytest.approx(100)


@pytest.mark.parametrize(
    ("tour", "cause"),
    [
        ((PANNELLUM, 'sceneId: "den"', 'scenId: "den"'), "link from 'hall' is left out"),
        ((PANNELLUM, "t: 10", "t: north()"), "'hall' is read without its northOffset"),
        ((PANNELLUM, '[{sceneId: "hall", yaw: -90}]', "spots()"), "'den' .* without its hotSpots"),
        ((PANNELLUM, "/* After */", 'v.addHotSpot({sceneId: "den", yaw: 5})'), "addHotSpot names"),
        ((MARZIPANO, 'target: "den"', 'target: ""'), "link from 'hall' is left out"),
        ((KRPANO, 'ath="90"', "ath=90"), "line 5: is not XML"),
        ((KRPANO, 'heading="10"', 'heading="10°"'), "heading of 'hall' is '10°'"),
        ((KRPANO, 'startscene="hall"', 'startscene="loft"'), "starts at 'loft'"),
        ((KRPANO, 'l">\n<scene', 'l"><scene name="Den"/><scene'), "two scenes are called 'den'"),
        ((KRPANO, "</krpano>", "<scene/></krpano>"), "a scene has no name"),
        ((KRPANO, 'linkedscene="den"', 'onclick="loadpano(gone.xml)"'), "link from 'hall'"),
        ((KRPANO, 'heading="10"', 'onstart="addhotspot(a);"'), "line 4: adds a hotspot by script"),
        ((KRPANO, "</krpano>", "<action>addHotspot(a)</action></krpano>"), "adds a hotspot by"),
        (
            (KRPANO, 'linkedscene="den"', 'onclick="door()"', "</krpano>", f"{BY_NAME}</krpano>"),
            "link from 'hall' is left out",
        ),
        ((KRPANO, '<hotspot ath="-90"', BY_NIGHT), "'den' chooses its image by an if"),
        ((KRPANO, '<hotspot ath="90"', TWIN), "two hotspots of 'hall' are called 'a'"),
        ((KRPANO, 'ath="90"', 'ath="90" visible="false"'), "to 'den' is read, though it starts"),
        ((PANNELLUM, "/* After */", 'v.removeHotSpot("door")'), "what removeHotSpot takes away"),
        ((PSV, "{start", '{container: "a", sphereCorrection: {pan: 1}, start'), "viewer's own"),
        ((PSV, 'startNodeId: "hall"', 'startNodeId: "loft"'), "starts at 'loft'"),
        ((PSV, 'nodeId: "den"', 'id: "den"'), "link from 'hall' is left out"),
        ((PSV, 'yaw: "100deg"', "x: 30000, y: 9"), "'hall' has a hotspot outside its photo"),
        ((PSV, 'yaw: "100deg"', 'x: "1,500", y: 9'), "could mean 1500 or 1.5"),
        ((PSV, '"a.png"', '"a.png", panoData: {poseHeading: "9°"}'), "panoData of 'hall'"),
        ((GPS, "[10, 60,", "[60, 100,"), "'hall' has the latitude 100"),
        ((PANNELLUM, "[{type", "[...more(), {type"), r"'...more\(\)' is left out"),
        ((PANNELLUM, "[{type", "[...[...more].map(x => x), {type"), "'...more' is left out"),
        ((PANNELLUM, "scenes: {", "scenes: {...upstairs,"), "'...upstairs' is left out"),
        ((PANNELLUM, "/* After */", "config.scenes.den.hotSpots.push(f())"), "push.* left out"),
        ((PANNELLUM, "[{type", "[...m, {type", "/* Before */", "let m = []; m.push(1);"), "'...m'"),
        ((PANNELLUM, "yaw: 90", "yaw: y", "/* Before */", "let y = 0; y = f();"), "needs a yaw"),
        (
            (PANNELLUM, "/* After */", "config.scenes.den.hotSpots.unshift({})"),
            "unshift.* left out",
        ),
        ((PANNELLUM, "/* After */", "config.scenes.den.hotSpots[1] = {}"), r"\[1\].* left out"),
        ((PANNELLUM, "/* After */", "Object.assign(config.scenes.den, {})"), "assign.* left out"),
        ((PSV, "nodes: [", "nodes: [...upstairs,"), "'...upstairs' is left out"),
        ((MARZIPANO, "[{yaw: 1.5", "[...more, {yaw: 1.5"), "'...more' is left out"),
        ((MARZIPANO, '[{yaw: 1.5, target: "den"}]', "f()"), "without its linkHotspots"),
        ((YAML, "g: 10", "g: 1.57", "b.png", "b.png, heading: 4.7"), "as if in radians"),
        ((YAML, "den: 90", "den: 725"), "link to den has a yaw of 725"),
        ((PANNELLUM, "/* After */", "config.scenes.den.hotSpots.pop()"), "pop.* left out"),
        ((PANNELLUM, "/* After */", "delete config.scenes.den"), "delete.* left out"),
        ((PANNELLUM, "/* After */", "config.scenes.hall.northOffset += 5"), "5' is left out"),
        ((PANNELLUM, "/* After */", "s.hotSpots.forEach(h => {h.yaw += 9})"), "9' is left out"),
        ((PANNELLUM, "/* After */", "for (h of s.hotSpots) h.yaw = -h.yaw"), "yaw' is left out"),
        ((PANNELLUM, "/* After */", "if (x) config.scenes.den.hotSpots.push({})"), "may not run"),
        ((PANNELLUM, "den: {", "den: {title: t('Den'), "), "title.* is left out"),
        ((PANNELLUM, "den: {", "den: {title: fr ? 'A' : 'B', "), "title.* is left out"),
        ((PSV, '"a.png"', '"a.png", markers: [{}]', "]};", f"]}};{BY_MARKER}"), "a marker leads"),
        ((YAML, "den: 90", "den: 90, Hall: 5"), "'hall' links to itself"),
        ((MARZIPANO, "yaw: 1.5", "yaw: 90"), "'hall' has the angle 90, which looks like degrees"),
        ((PSV, 'yaw: "100deg"', 'position: {yaw: "100"}'), "'hall' has the angle 100"),
        ((PSV, '"a.png"', '"a.png", sphereCorrection: {pan: -45}'), "'hall' has the angle -45"),
        (
            (PANNELLUM, "/* After */", "all.forEach(s => s.northOffset = 5)"),
            "northOffset.* left out",
        ),
        ((PANNELLUM, "/* After */", "for (s of all) s.hotSpots.push({})"), "push.* left out"),
        ((PANNELLUM, "/* Before */", OLD_PANNELLUM), "has its tour twice"),
        (
            (YAML, "a.png", "a.png, position: [0, 0, 1]", "b.png", "b.png, position: [2, 0]"),
            "den has no h",
        ),
        ((PANNELLUM, "yaw: 90", "yaw: 5, yaw: 90"), "'yaw' is given twice"),
        ((JSON, '"hotSpots"', '"hotSpots": [], "hotSpots"'), "'hotSpots' is given twice"),
    ],
    ids=short,
)
def test_what_is_left_out_is_named(tour, cause, read):
    assert read(tour[0]).warnings == ()
    assert re.search(cause, " ".join(read(*tour).warnings))


@pytest.mark.parametrize(
    ("tour", "cause"),
    [
        ((YAML, "viewpoints", "depth_units_per_metre: 4,000\nviewpoints"), "4000 or 4;"),
        ((YAML, "heading: 10", "heading: 10, Heading: 50"), "hall: has 'Heading' twice"),
        ((YAML, "den: 90", "den: 90, Den: 10"), "hall: links to 'den' twice"),
        ((YAML, "heading: 10", '"position":\n    [1,5,\n    2]'), "line 3: 1,5 is ambiguous"),
        ((YAML, YAML, '{\t"start": "hall", "start": "den"}'), "repeats 'start'"),
        ((PSV, '{id: "den"', '{id: "hall"'), "two scenes are called 'hall'"),
    ],
    ids=short,
)
def test_what_has_two_meanings_is_refused(tour, cause, read):
    with pytest.raises(InputError, match=cause):
        read(*tour)


@pytest.mark.parametrize(
    "outline",
    [
        'polygon: [["170deg", 0.1], ["-150deg", 0.1], ["-150deg", -0.1], ["170deg", -0.1]]',
        'polylineRad: ["170deg", 0, "-150deg", 0]',
        'polygon: [[{yaw: "170deg", pitch: 0}, {yaw: "-150deg", pitch: 0}], [[1, 1], [2, 1]]]',
        "polygonPixels: [[0, 90], [20, 90]]",
    ],
    ids=short,
)
def test_a_polygons_tooltip_is_at_its_centre(outline, read, tmp_path):
    Image.new("RGB", (360, 180)).save(tmp_path / "a.png")
    tour = read(PSV, '"a.png"', f'"a.png", markers: [{{tooltip: "Piano", {outline}}}]')
    (info,) = tour.viewpoints["hall"].info
    assert (info.text, tour.warnings) == ("Piano", ())
    assert (info.yaw % 360, info.pitch) == pytest.approx((190, 0), abs=1e-6)


def test_a_node_with_no_altitude_is_not_at_sea_level(read):
    tour = read(GPS, "10.0001, 60, 300", "10.0001, 60")
    # A degree is 111.2 km at the equator, and half of that at 60°.
    assert links_from("hall", tour.viewpoints)["den"].distance == pytest.approx(5.56, abs=0.01)
    assert "altitude" in tour.warnings[0]


@pytest.mark.parametrize(
    ("name", "encoding"), [("t.yaml", "utf-8-sig"), ("t.yaml", "utf-16"), ("t.yaml.txt", "utf-8")]
)
def test_a_tour_from_notepad_is_found_in_its_folder(name, encoding, tmp_path):
    (tmp_path / name).write_text(YAML, encoding)
    assert read_tour(tmp_path).has_links


def test_an_indented_tour_is_found_in_its_folder(tmp_path):
    (tmp_path / "t.yaml").write_text("   " + YAML.replace("\n", "\r   "))
    assert read_tour(tmp_path).has_links


def test_a_copy_with_other_links_is_named(read, tmp_path):
    read(YAML)
    (tmp_path / "same.yaml").write_text(YAML)
    assert read_tour(tmp_path).notes == ()
    (tmp_path / "t (1).yaml").write_text(YAML.replace("den: 90", "den: 45"))
    assert "t (1).yaml has other links" in read_tour(tmp_path).notes[0]


@pytest.mark.parametrize("copy", ["flat - Copy", "flat-old", "Copy of flat"])
def test_a_backup_is_named_and_not_read(read, tmp_path, copy):
    for name, heading in (("flat", "10"), (copy, "50")):
        (tmp_path / f"{name}.yaml").write_text(YAML.replace("10", heading))
    tour = read_tour(tmp_path)
    assert tour.viewpoints["hall"].north == 10
    assert f"{copy}.yaml differs" in tour.notes[0]


@pytest.mark.parametrize(("size", "degrees"), [((800, 200), (360, 90)), ((640, 360), (320, 180))])
def test_photo_sphere_viewer_centres_a_photo_of_another_shape(read, tmp_path, size, degrees):
    Image.new("RGB", size).save(tmp_path / "a.png")
    (tmp_path / "t.js").write_text(PSV)
    coverage = read_tour(tmp_path / "t.js").viewpoints["hall"].panorama.coverage
    assert (coverage.width, coverage.height, coverage.centre_pitch) == pytest.approx((*degrees, 0))


def test_two_eyes_in_one_krpano_image_are_not_taken_for_a_sphere(read, tmp_path):
    stereo = '<image stereo="true" stereoformat="TB"><sphere url="b.png"/>'
    (tmp_path / "t.xml").write_text(KRPANO.replace('<image><sphere url="b.png"/>', stereo))
    assert "both eyes" in read_tour(tmp_path / "t.xml").viewpoints["den"].problem


@pytest.mark.parametrize("tour", [YAML, PANNELLUM, KRPANO, PSV], ids=short)
def test_one_photo_at_two_places_is_named(read, tour):
    assert not read(tour).notes
    assert "'hall' and 'den' show the same photo" in read(tour, "b.png", "a.png").notes[0]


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
