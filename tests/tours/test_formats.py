"""The same two rooms in each published format, drawn from that format's own description."""

import json
import math
import random
import re
import shutil
import zipfile

import numpy as np
import pytest
from PIL import Image

from roomwalk.errors import InputError
from roomwalk.tours import open_tour, read_tour
from roomwalk.tours.camera import Camera
from roomwalk.tours.entries import plain_text
from roomwalk.tours.layout import links_from
from roomwalk.tours.sphere import cut_view, read_sphere
from roomwalk.tours.tour import InfoHotspot
from tests.tours.synthetic import degrees_apart, paint, save_panorama, where_is, xmp

# The door is green. The other two lie off the centres of the up and down faces.
DISCS = {"green": (90, -10), "red": (40, 60), "blue": (160, -60)}
# East, north and up for the pixel at (u, v), which run right and down.
FACES = {
    "f": lambda u, v, one: (u, one, -v),
    "r": lambda u, v, one: (one, -u, -v),
    "b": lambda u, v, one: (-u, -one, -v),
    "l": lambda u, v, one: (-one, u, -v),
    "u": lambda u, v, one: (u, v, one),
    "d": lambda u, v, one: (u, -v, -one),
}
SIDES = ("front", "right", "back", "left", "top", "bottom")
SIDE, TILE = 80, 48
TAN_10 = math.tan(math.radians(10))
PANO2VR_FACES = '<input tilesize="80" {}/>'.format(
    " ".join(f'tile{number}url="cube/{letter}.png"' for number, letter in enumerate(FACES))
)


def face(letter):
    u, v = np.meshgrid(*[(np.arange(SIDE) + 0.5) / SIDE * 2 - 1] * 2)
    return paint(np.stack(FACES[letter](u, v, np.ones_like(u)), -1), DISCS)


def dual_fisheye():
    """Two equidistant circles. 180° fills 94.7% of each, and the right one looks backwards."""
    u, v = np.meshgrid(*[((np.arange(200) + 0.5) / 100 - 1) / 0.947] * 2)
    radius = np.hypot(u, v)
    side, ahead = np.sin(radius * math.pi / 2) / radius, np.cos(radius * math.pi / 2)
    lenses = (np.stack([way * u * side, way * ahead, -v * side], -1) for way in (1, -1))
    return np.hstack([paint(lens, DISCS) for lens in lenses])


def save(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path, quality=95)


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    whole = np.asarray(Image.open(save_panorama(folder / "img/hall.png", DISCS)))
    save_panorama(folder / "img/den.png")
    save_panorama(folder / "img/tagged.jpg", DISCS, quality=95, xmp=xmp(PoseHeadingDegrees=70))
    save(folder / "img/fisheye.png", dual_fisheye())
    save_panorama(folder / "img/turned.png", DISCS, north=30)
    save(folder / "img/strip.png", np.vstack([face(each) for each in "lfrbud"]))
    save(folder / "tiles/den/preview.jpg", np.vstack([face(each) for each in "bdflru"]))
    for row, column in np.ndindex(2, 2):
        save(folder / f"eq/{column}_{row}.png", whole[row * 90 :, column * 180 :][:90, :180])
    for number, letter in enumerate(FACES):
        save(folder / f"cube/{letter}.png", pixels := face(letter))
        save(folder / f"psv/{letter}.png", np.rot90(pixels, 2 * (letter in "ud")))
        for row, column in np.ndindex(2, 2):
            tile = pixels[row * TILE :, column * TILE :][:TILE, :TILE]
            save(folder / f"tiles/hall/1/{letter}/{row}/{column}.jpg", tile)
            save(folder / f"k/{letter}/l1_0{row + 1}_0{column + 1}.png", tile)
            bordered = np.pad(tile, [(4, 4), (4, 4), (0, 0)])
            save(folder / f"p/{number}/0/0{column + 1}_{row}.png", bordered)
            save(
                folder / f"v/{letter}/{row}_{column}.png",
                pixels[row * 40 :, column * 40 :][:40, :40],
            )
    return folder


@pytest.fixture
def site(pictures, tmp_path):
    def write(files):
        folder = shutil.copytree(pictures, tmp_path / "flat", dirs_exist_ok=True)
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")
        return folder

    return write


def pannellum(picture):
    return f"""{{
      default: {{firstScene: 'hall'}},  // A comment, and commas that trail.
      scenes: {{
        den: {{panorama: "img/den.png", hotSpots: [{{sceneId: "hall", yaw: -90, pitch: 0}},]}},
        hall: {{title: "<b>The</b> hall", {picture}, hotSpots: [
          {{type: "scene", sceneId: "den", yaw: 90, pitch: -10, text: "To the&nbsp;den",
           createTooltipFunc: tooltip}},
          {{type: "info", yaw: 40, pitch: 60, text: "Lamp"}},
        ]}},
      }},
    }}"""


def krpano(image, ath=90, info_ath=40):
    return f"""<krpano onstart="loadscene(HALL);">
      <include url="%VIEWER%/skin/vtourskin.xml"/>
      <style name="to_den" linkedscene="Den" tooltip="To the den"/>
      <scene name="den"><image><sphere url="img/den.png"/></image>
        <hotspot name="a" ath="-90" onclick="go_back();"/></scene>
      <action name="go_back">wait(1); loadscene(hall, null, MERGE);</action>
      <scene name="hall" title="[b]The[/b] hall" heading="0.0">{image}
        <hotspot name="a" style="other|to_den" ath="{ath}" atv="10"/>
        <hotspot name="b" ath="{info_ath}" atv="-60" html="Lamp"/></scene>
    </krpano>"""


def psv(picture, at="position: {yaw: Math.PI / 2, pitch: '-10deg'}"):
    return f"""import den from './img/den.png';
    const base = 'img/' as string;
    viewer.getPlugin(VirtualTourPlugin).setNodes([
      {{id: 'den', panorama: den,
       links: [{{nodeId: 'hall', position: {{yaw: '-90deg', pitch: 0}}}}]}},
      {{id: 'hall', name: 'The hall', {picture},
       links: [{{nodeId: 'den', name: 'To the den', {at}}}],
       markers: [{{position: {{yaw: '40deg', pitch: '60deg'}},
                  tooltip: {{content: '<p>Lamp</p>'}}}}]}},
    ], 'hall');"""


def pano2vr(source):
    return f"""<tour start="hall">
      <panorama id="den">{PANO2VR_FACES}<userdata customnodeid="study"/><hotspots>
        <polyhotspot url="{{hall}}"><vertex pan="80" tilt="5"/><vertex pan="100" tilt="-5"/>
        </polyhotspot></hotspots></panorama>
      <panorama id="hall">{source}<view pannorth="20"/><userdata title="The hall"/><hotspots>
        <hotspot url="{{study}}" pan="-90" tilt="-10" title="To the den"/>
        <hotspot url="" pan="-40" tilt="60" title="Lamp"/></hotspots></panorama>
    </tour>"""


def levels(url, width, height, columns=1, rows=1):
    level = {"url": url, "width": width, "height": height, "colCount": columns, "rowCount": rows}
    return {"class": "ImageResource", "levels": [level]}


def vista(frame):
    def overlay(yaw, pitch, text, click):
        area = {"class": "HotspotPanoramaOverlayArea", "toolTip": text, "click": click}
        return {"items": [{"yaw": yaw, "pitch": pitch}], "areas": [area]}

    door = overlay(90, -10, "To the den", "this.setPlayListSelectedIndex(this.mainPlayList, 1)")
    lamp = overlay(40, 60, "Lamp", "this.showWindow(this.window_1, null, false)")
    den = {"class": "Panorama", "id": "p2", "label": "den"}
    den["frames"] = [{"sphere": levels("img/den.png", 360, 180)}]
    den["adjacentPanoramas"] = [{"panorama": "this.p1", "yaw": -90}]
    hall = {"class": "Panorama", "id": "p1", "label": "hall", "frames": [frame]}
    hall |= {"overlays": ["this.door", lamp], "adjacentPanoramas": [{"panorama": "this.p2"}]}
    items = [{"media": "this.p1"}, {"media": "this.p2"}]
    definitions = [den, hall, door | {"class": "HotspotPanoramaOverlay", "id": "door"}]
    definitions.append({"class": "PlayList", "id": "mainPlayList", "items": items})
    data = {"defaultLocale": "fr", "locales": {"fr": "locale/fr.txt"}}
    script = json.dumps({"class": "Player", "data": data, "definitions": definitions})
    return f"(function(){{ var script = {script}; TDV['PlayerAPI']['defineScript'](script); }})();"


def page(script):
    return (
        f"<html><body><script src='pannellum.js'></script><script>{script}</script></body></html>"
    )


PHOTO = 'panorama: "img/hall.png"'
LEVELS = [
    {"size": 40, "tileSize": 40},
    {"size": SIDE, "tileSize": TILE},
    {"size": 512, "tileSize": 512},
]
MARZIPANO = {
    "scenes": [
        {
            "id": "hall",
            "name": "The hall",
            "levels": LEVELS,
            "linkHotspots": [
                {"yaw": math.pi / 2, "pitch": math.pi / 18, "target": "den", "text": "To the den"}
            ],
            "infoHotspots": [
                {"yaw": math.radians(40), "pitch": -math.pi / 3, "title": "Lamp", "text": "Text"}
            ],
        },
        {"id": "den", "levels": LEVELS, "linkHotspots": [{"yaw": -math.pi / 2, "target": "hall"}]},
    ]
}
OWN_TABLE = """
const to = (target, yaw, pitch = 0, text) => ({target, yaw, pitch, text});
const rooms = [
  {id: "hall", name: "The hall", image: `${FOLDER}/hall.png`,
   hotspots: [to("den", 45 * 2, -10, "To the den"), {yaw: 40, pitch: 60, text: "Lamp"}]},
  {id: "den", image: FOLDER + "/den.png", hotspots: []},
];
rooms[1].hotspots.push({yaw: -90, pitch: 0, clickHandlerFunc: () => viewer.loadScene("hall")});
"""
TOURS = {
    "pannellum page": {"index.html": page(f"pannellum.viewer('v', {pannellum(PHOTO)});")},
    "pannellum frame": {
        "index.html": "<iframe src='pannellum.htm#config=c%20d.json'></iframe>",
        "c d.json": pannellum(PHOTO).replace("tooltip", "null"),
    },
    "pannellum cube": {
        "js/a.js": "const c = "
        + pannellum(f"type: 'cubemap', cubeMap: {[f'cube/{each}.png' for each in 'frblud']}")
    },
    "pannellum multires": {
        "a.js": "const c = "
        + pannellum(
            "type: 'multires', multiRes: {basePath: 'tiles/hall', path: '/%l/%s/%y/%x', "
            f"extension: 'jpg', tileResolution: {TILE}, maxLevel: 2, "
            f"cubeResolution: {2 * SIDE + 1}}}"
        )
    },
    "pannellum from a table": {
        "index.html": page("const FOLDER = 'https://example.org/flat/img';")
        + "<script src='js/rooms.js?v=2'></script>",
        "js/rooms.js": OWN_TABLE,
    },
    "marzipano": {"data.js": f"var APP_DATA = {json.dumps(MARZIPANO)};"},
    "krpano included": {
        "index.html": page("embedpano({xml: 'tour.xml'})"),
        "tour.xml": "<krpano startscene='hall'><include url='x/s.xml'/></krpano>",
        "x/s.xml": krpano('<image><sphere url="../img/hall.png"/></image>'),
        "tour_backup.xml": krpano('<image><sphere url="img/turned.png"/></image>'),
    },
    "krpano prealigned": {
        "tour.xml": krpano('<image prealign="0|30|0"><sphere url="img/turned.png"/></image>')
    },
    "krpano cube": {"tour.xml": krpano('<image><cube url="%FIRSTXML%/cube/%s.png"/></image>')},
    "krpano multires": {
        "tour.xml": krpano(
            f'<image><cube url="k/%s/l%l_%0v_%0h.png" multires="{TILE},{SIDE},640"/></image>'
        )
    },
    "krpano levels": {
        "tour.xml": krpano(
            f'<image tilesize="{TILE}" baseindex="0"><level tiledimagewidth="{SIDE}" '
            f'tiledimageheight="{SIDE}"><cube url="tiles/hall/1/%s/%v/%h.jpg"/></level></image>'
        )
    },
    "krpano preview": {
        "tour.xml": krpano('<preview url="img/strip.png"/><image><cube url="gone_%s.jpg"/></image>')
    },
    "psv": {"a.ts": psv("panorama: base + 'hall.png'")},
    "psv panned": {
        "a.ts": psv(
            "panorama: 'img/turned.png', sphereCorrection: {pan: '-30deg'}",
            "position: {textureX: 240, textureY: 100}",
        )
    },
    "psv 4": {
        "a.ts": psv(
            "panorama: 'img/turned.png', panoData: {poseHeading: 30}",
            "longitude: '90deg', latitude: -0.174533",
        ),
        "package.json": '{"dependencies": {"photo-sphere-viewer": "^4.7.0"}}',
    },
    "psv path": {"a.ts": psv("panorama: {path: 'img/hall.png'}")},
    "psv fisheye": {
        "a.ts": psv("panorama: 'img/fisheye.png'")
        + "new Viewer({adapter: PhotoSphereViewer.DualFisheyeAdapter});"
    },
    "psv without tags": {
        "a.ts": psv("panorama: 'img/tagged.jpg'")
        + "new Viewer({adapter: [A, {useXmpData: false}]});"
    },
    "psv face": {
        "a.ts": psv(
            f"panorama: {[f'psv/{letter}.png' for letter in 'lfrbud']}",
            f"position: {{textureFace: 'right', textureX: 40, textureY: {40 + 40 * TAN_10}}}",
        )
    },
    "pannellum levels from 0": {
        "a.js": "const c = "
        + pannellum(
            "multiRes: {basePath: 'tiles/hall', path: '/%l0/%s/%y/%x', extension: 'jpg', "
            f"tileResolution: {TILE}, maxLevel: 2, cubeResolution: {SIDE}}}"
        )
    },
    "pano2vr tiles": {
        "index.html": page("new pano2vrPlayer('c').readConfigUrlAsync('pano.xml?ts=1')"),
        "pano.xml": pano2vr(
            f'<input leveltileurl="p/%c/%l/%0X_%y.png" leveltilesize="{TILE}" overlap="4">'
            f'<level width="{2 * SIDE}"/><level width="{SIDE}"/></input>'
        ),
    },
    "pano2vr faces": {"pano.xml": pano2vr(PANO2VR_FACES)},
    "3dvista sphere": {
        "script.js": vista({"sphere": levels("img/hall.png", 360, 180)}),
    },
    "3dvista faces": {
        "script.js": vista(
            {
                side: levels(f"v/{letter}/{{row}}_{{column}}.png", SIDE, SIDE, 2, 2)
                for letter, side in zip(FACES, SIDES, strict=True)
            }
        ),
    },
    "3dvista translated": {
        "index.htm": page("const urls = {general: 'script_general.js?v=1'};"),
        "script_general.js": vista({"cube": levels("cube/{face}.png", 6 * SIDE, SIDE, 6)}).replace(
            '"label": "hall"', "\"label\": trans('p1.label')"
        ),
        "locale/fr.txt": "#: locale=fr\n\np1.label = hall\n",
    },
    "psv cube": {"a.ts": psv(f"panorama: {[f'psv/{each}.png' for each in 'lfrbud']}")},
    "psv tiles": {
        "a.ts": psv(
            "panorama: {width: 360, cols: 2, rows: 2, tileUrl: (c, r) => `eq/${c}_${r}.png`}"
        )
    },
}


def assert_shows_discs(viewpoint):
    sphere = read_sphere(viewpoint.panorama)
    for colour, (yaw, pitch) in DISCS.items():
        view = cut_view(
            sphere, viewpoint.rotation, Camera(viewpoint.heading_of(yaw), pitch, 8, 8, 3)
        )
        assert where_is(view, colour).all(), colour


@pytest.mark.parametrize("name", TOURS)
def test_each_format_gives_the_same_places_links_texts_and_views(name, site):
    tour = read_tour(site(TOURS[name]))
    assert list(tour.viewpoints) == ["hall", "den"]
    lacks_tiles = name in ("marzipano", "krpano preview")
    warnings = [warning for warning in tour.warnings if "They were found in" not in warning]
    assert ["blurred preview" in warning for warning in warnings] == [True] * lacks_tiles
    hall, den = tour.viewpoints.values()
    door, (lamp,) = hall.links["den"], hall.info
    title = "hall" if "3dvista" in name else "The hall"
    assert (hall.title, door.text, lamp.text) == (title, "To the den", "Lamp")
    assert (door.yaw, door.pitch, lamp.yaw, lamp.pitch) == pytest.approx(
        (90, -10, 40, 60), abs=0.01
    )
    assert degrees_apart(den.links["hall"].yaw, -90) < 0.01
    assert_shows_discs(hall)
    assert read_tour(site({}) / next(iter(TOURS[name]))).viewpoints == tour.viewpoints


def test_marzipanos_preview_serves_where_there_are_no_tiles(site):
    assert_shows_discs(read_tour(site(TOURS["marzipano"])).viewpoints["den"])


@pytest.mark.parametrize(("degrees", "metres"), [(0.0001, 5.56), (1, None)])
def test_gps_aims_the_links_and_gives_a_scale_where_it_is_real(degrees, metres, site):
    nodes = [
        {"id": 1, "panorama": "img/hall.png", "gps": [10, 60], "links": [{"nodeId": 2}]},
        {"id": 2, "panorama": "img/den.png", "gps": [10 + degrees, 60], "links": [{"nodeId": 1}]},
    ]
    tour = read_tour(site({"nodes.json": json.dumps(nodes)}))
    link = links_from("1", tour.viewpoints)["2"]
    assert (link.heading, tour.viewpoints["1"].links["2"].yaw) == pytest.approx((90, 90), abs=0.5)
    assert link.distance == (metres and pytest.approx(metres, abs=0.01))


def test_a_page_for_each_photo_and_a_file_for_each_photo_are_one_tour(site):
    def one(photo, to):
        return page(
            f"viewer('v', {{panorama: 'img/{photo}', hotSpots: [{{yaw: 5, URL: '{to}'}}]}})"
        )

    def xml(photo, to):
        hotspot = f'<hotspot ath="5" onclick="loadpano({to});"/>'
        return f'<krpano><image><sphere url="../img/{photo}"/></image>{hotspot}</krpano>'

    pages = {"index.html": one("hall.png", "b.html"), "b.html": one("den.png", "index.html")}
    files = {"x/hall.xml": xml("hall.png", "den.xml"), "x/den.xml": xml("den.png", "hall.xml")}
    for written in (files, pages):
        folder = site(written)
        links = {name: list(each.links) for name, each in read_tour(folder).viewpoints.items()}
        assert links == {"hall": ["den"], "den": ["hall"]}
        shutil.rmtree(folder)


def test_a_zip_is_perceived_and_a_dead_link_is_a_warning(site, perceive, tmp_path):
    script = pannellum(PHOTO).replace(
        '{type: "info"', '{sceneId: "attic", yaw: 1}, {yaw: "x"}, {a: 1'
    )
    folder = site({"www/index.html": page(f"viewer('v', {script})")})
    shutil.make_archive(tmp_path / "My flat", "zip", tmp_path, folder.name)
    shutil.rmtree(folder)
    result = perceive(tmp_path / "My flat.zip")
    assert (result.status, "2 viewpoints" in result.out) == (0, True)
    assert re.search(
        r"Warning: .*My flat\.zip/flat/www/index.html, hall: links to 'attic'", result.err
    )
    assert re.search("Warning: .*hotspot 3 of 'hall', yaw.*hotspot is left out", result.err)


def test_nothing_outside_the_tours_folder_is_read_or_written(site, tmp_path):
    outside = save_panorama(tmp_path / "private.png")
    (tmp_path / "more.xml").write_text(krpano("").replace('"den"', '"attic"'))
    for url in ("../private.png", str(outside), "link.png"):
        xml = krpano(f'<image><sphere url="{url}"/></image>')
        xml = xml.replace("<style", '<include url="../more.xml"/><style')
        folder = site({"tour.xml": xml})
        (folder / "link.png").unlink(missing_ok=True)
        (folder / "link.png").symlink_to(outside)
        tour = read_tour(folder / "tour.xml")
        assert list(tour.viewpoints) == ["hall", "den"]
        assert re.search("outside the tour's folder|is missing", tour.viewpoints["hall"].problem)
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("tour.yaml", f"viewpoints: {{a: {{photo: {outside}}}}}")
    with (
        pytest.raises(InputError, match="outside the tour's folder"),
        open_tour(tmp_path / "a.zip"),
    ):
        pass


@pytest.mark.parametrize(
    "viewpoint",
    [
        "photo: ../private.png",
        "photo: {outside}",
        "photo: link.png",
        "photo: own.png, depth: ../private.png",
        "skybox: ../private.png",
    ],
)
def test_a_yaml_tour_leaves_its_folder_only_if_it_is_named(viewpoint, tmp_path):
    outside, folder = save_panorama(tmp_path / "private.png"), tmp_path / "sent"
    save_panorama(folder / "own.png")
    (folder / "link.png").symlink_to(outside)
    (folder / "tour.yaml").write_text(f"viewpoints: {{a: {{{viewpoint.format(outside=outside)}}}}}")
    with pytest.raises(InputError, match=r"outside the tour's folder.*the file itself"):
        read_tour(folder)
    place = read_tour(folder / "tour.yaml").viewpoints["a"]
    assert outside in (*place.panorama.files, place.depth and place.depth.path)


def test_a_folder_of_photos_leaves_out_a_link_to_a_file_elsewhere(tmp_path):
    save_panorama(tmp_path / "sent" / "own.png")
    (tmp_path / "sent" / "link.png").symlink_to(save_panorama(tmp_path / "private.png"))
    tour = read_tour(tmp_path / "sent")
    assert list(tour.viewpoints) == ["own.png"]
    assert "link.png: is left out" in tour.warnings[0]


CUT_SHORT = TOURS["marzipano"]["data.js"][:-150]
DOUBLING = "const a0 = [1];" + "".join(f"const a{n + 1} = [...a{n}, ...a{n}];" for n in range(40))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("index.html", "<script src='pano2vr_player.js'></script>", "uses Pano2VR, but"),
        ("index.htm", "<script src='lib/tdvplayer.js'></script>", "uses 3DVista, but"),
        ("a.html", "<iframe src='https://my.matterport.com/show/?m=a'>", "is a Matterport tour"),
        ("a.html", page("pannellum.viewer('v', await load())"), "uses Pannellum, but"),
        ("tour.xml", "<encrypted>KENC</encrypted>", "encrypted krpano"),
        ("tour.xml", '<!DOCTYPE k [<!ENTITY a "b">]>' + krpano("&a;"), "never expanded"),
        ("tour.xml", krpano("")[:-90], "line 8: is cut short"),
        ("data.js", CUT_SHORT, "line 1: is cut short"),
        ("a.html", "\n" + page(f"v({pannellum(PHOTO + ' 5')})"), "line 6: is cut short"),
        ("a.js", f"{DOUBLING} v({{panorama: a40}})", "too many values"),
        ("a.js", "v({panorama: " + "[" * 3000 + "]" * 3000 + "})", "nests too deeply"),
        ("tour.json", '{"panorama":' + "[" * 200_000 + "]" * 200_000 + "}", "nests"),
        ("tour.json", '{"panorama":' * 200_000, "nests"),
        ("a.js", "v({panorama: " + "[" * 200_000, "nests too deeply"),
        ("a.js", "const f = (x) => f(x); v({panorama: f(1)})", "is not a tour|holds no 360"),
    ],
    ids=lambda text: text[:20],
)
def test_what_cannot_be_read_is_named(name, text, cause, tmp_path):
    (tmp_path / name).write_text(text)
    for source in (tmp_path / name, tmp_path):
        with pytest.raises(InputError, match=cause):
            read_tour(source)


def test_a_page_that_shows_one_of_many_photos_leaves_them_all_to_be_linked(site):
    folder = site({"img/index.html": page("viewer('v', {panorama: 'den.png'})")}) / "img"
    assert {"den.png", "hall.png"} < read_tour(folder).viewpoints.keys()
    assert list(read_tour(folder / "index.html").viewpoints) == ["den"]


def test_a_folder_of_two_tours_names_both(site):
    other = pannellum('panorama: "img/turned.png"').replace("den.png", "strip.png")
    folder = site({"a.js": f"a = {pannellum(PHOTO)}", "b.js": f"b = {other}"})
    with pytest.raises(InputError, match=r"holds 2 tours \(a.js, b.js\)"):
        read_tour(folder)
    assert read_tour(folder, tour="b.js").file.name == "b.js"


@pytest.mark.parametrize(
    "name",
    [
        "pannellum multires",
        "marzipano",
        "krpano levels",
        "psv tiles",
        "pano2vr faces",
        "3dvista faces",
    ],
)
def test_a_damaged_tour_is_read_or_refused(name, site):
    ((file, clean),), rng, outcomes = TOURS[name].items(), random.Random(0), set()
    path = site({}) / file
    junk = ["", "[]", "{}", "null", "1e999", "0", "-1", '"\\0"', '"\\ud800"', '""', '"1e300"', "x"]
    for _ in range(60):
        token = rng.choice(list(re.finditer(r'"[^"]*"|[\w.-]+|\{[^{}]*\}', clean)))
        path.write_text(clean[: token.start()] + rng.choice(junk) + clean[token.end() :])
        try:
            viewpoints = read_tour(path).viewpoints.values()
            assert all(math.isfinite(each.north or 0) for each in viewpoints)
            outcomes.add("read")
        except InputError as error:
            assert "\n" not in str(error)
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<b>K</b>itchen<br>and <i>bar</i>", "Kitchen and bar"),
        ("a < b &amp; c\x1b<script>alert(1)</script>", "a < b & c"),
        ("<!-- nothing -->", ""),
        ("</div></body></html>late", "late"),
    ],
)
def test_html_becomes_plain_text(markup, text):
    assert plain_text(markup) == text


def test_a_chain_of_includes_is_refused_at_its_limit(tmp_path):
    for number in range(400):
        (tmp_path / f"{number}.xml").write_text(
            f'<krpano><include url="{number + 1}.xml"/></krpano>'
        )
    for source in (tmp_path / "0.xml", tmp_path):
        with pytest.raises(InputError, match="limit of 50 in a chain"):
            read_tour(source)


def test_a_real_export_matches_its_pannellum_twin(images):
    export, twin = (read_tour(images / "hacksburg" / each) for each in ("marzipano", "tour.json"))
    assert list(export.viewpoints) == list(twin.viewpoints)
    for name in twin.viewpoints:
        ours, theirs = (links_from(name, each.viewpoints) for each in (export, twin))
        assert list(ours) == list(theirs)
        for end, link in ours.items():
            assert degrees_apart(link.heading, theirs[end].heading) < 0.5
            assert link.elevation == pytest.approx(theirs[end].elevation, abs=0.06)
    for name in list(twin.viewpoints)[::10]:
        small = [
            np.asarray(
                Image.fromarray(read_sphere(tour.viewpoints[name].panorama)).resize((128, 64)), int
            )
            for tour in (export, twin)
        ]
        assert np.abs(small[0] - small[1]).mean(axis=(1, 2)).max() < 4
    first = export.viewpoints["0-woodshop-entrance"]
    assert first.info[1] == InfoHotspot(
        "Table Saw", pytest.approx(15, abs=0.1), pytest.approx(-23.4, abs=0.1)
    )
