# Model-written training data: imaginary buildings, and phrases with every place that would satisfy them.
- name: maple close house
  places:
    a: {title: 14 Maple Close - Front}
    b: {title: 14 Maple Close - Hall, labels: [Back, Alarm keypad]}
    c: {title: 14 Maple Close - Lounge, labels: [Wood burning stove]}
    d: {title: 14 Maple Close - Kitchen 1}
    e: {title: 14 Maple Close - Kitchen 2, labels: [Integrated dishwasher]}
    f: {title: 14 Maple Close - Utility}
    g: {title: 14 Maple Close - Landing, labels: [Go upstairs]}
    h: {title: 14 Maple Close - Master Bed}
    i: {title: 14 Maple Close - Ensuite}
    j: {title: 14 Maple Close - Bed 2}
    k: {title: 14 Maple Close - Family Bath}
    l: {title: 14 Maple Close - Rear Garden}
    m: {title: 14 Maple Close - Games Room, labels: [Pool table included]}
  asks: {living room: [c], sitting room: [c], bedroom: [h,j], restroom: [i,k], backyard: [l], laundry room: [f], entryway: [a,b], kitchen: [d,e], outside: [a,l], rec room: [m], main bedroom: [h],
    second bedroom: [j], bedroom 2: [j], en suite: [i], family bathroom: [k], landing: [g], front of the house: [a], utility: [f],
    thirsty: [d,e], wash my clothes: [f], exhausted: [h,j,c], shoot some pool: [m], take a shower: [i,k], dishwasher: [e,d], wood burner: [c], fridge: [d,e],
    cuisine: [d,e], ogrodu: [l], Schlafzimmer: [h,j], baño: [i,k], lovely big kitchen: [d,e], bedrom: [h,j],
    swimming pool: [], third bathroom: [], bedroom 3: [], garage: [], attic: [], study: [], basement: [], park the car indoors: [], piwnicy: [], departure gate: []}
- name: harbour view hotel
  places:
    a: {title: Lobby, labels: [Back to lobby]}
    b: {title: Front Desk, labels: [Check-in from 3pm]}
    c: {title: The Anchor Bar}
    d: {title: Tides Restaurant, labels: [Breakfast 7-10]}
    e: {title: Corridor to Spa}
    f: {title: Spa - Indoor Pool}
    g: {title: Spa - Sauna}
    h: {title: Fitness Ctr}
    i: {title: Deluxe King 204}
    j: {title: Deluxe King 204 bath}
    k: {title: Twin 112}
    l: {title: Bridal Suite}
    m: {title: Compass Conference Rm}
    n: {title: Rooftop, labels: [Telescope]}
  asks: {reception: [b,a], gym: [h], swimming pool: [f], dining room: [d], pub: [c], guest room: [i,k,l], meeting room: [m], bathroom: [j], wellness area: [f,g], foyer: [a], hallway: [e],
    room 204: [i], "112": [k], honeymoon suite: [l], anchor: [c], compass room: [m], spa: [f,g], twin room: [k],
    check out: [b], have breakfast: [d], a cocktail: [c], work out: [h], do some laps: [f], telescope: [n], treadmill: [h], king size bed: [i,l],
    piscine: [f], recepcji: [b,a], Zimmer 112: [k], ristorante: [d], resturant: [d], nice hot sauna: [g],
    room 205: [], room 211: [], outdoor pool: [], presidential suite: [], casino: [], kids club: [], car park: [], pool table: [], play tennis: [], chambre 304: []}
- name: oakfield primary
  places:
    a: {title: Main Gate}
    b: {title: School Office, labels: [Visitors sign in here]}
    c: {title: "Headteacher's Office"}
    d: {title: Year 1 - Robins}
    e: {title: Year 2 - Owls}
    f: {title: Year 4 - Kestrels, labels: [Class hamster]}
    g: {title: Corridor to the gym}
    h: {title: Gym 1, labels: [Go to the gym]}
    i: {title: Gym 2, labels: [Climbing ropes]}
    j: {title: Library entrance}
    k: {title: Library, labels: [Go to the library]}
    l: {title: Dinner Hall}
    m: {title: Playground}
    n: {title: First Aid}
    o: {title: Staffroom}
  asks: {classroom: [d,e,f], sports hall: [h,i], canteen: [l], "principal's office": [c], "teachers' lounge": [o], schoolyard: [m], nurse: [n], secretary: [b], library: [k], gym: [h,i], hallway: [g],
    owls: [e], year 4: [f], first grade classroom: [d], library entrance: [j], corridor to the gym: [g], gym 2: [i], main gate: [a],
    return a book: [k], scraped my knee: [n], eat lunch: [l], sign in as a visitor: [b], play outside: [m], hamster: [f], ropes: [i], bookshelves: [k],
    biblioteki: [k], cantine: [l], Turnhalle: [h,i], despacho del director: [c], libary: [k], big sunny playground: [m],
    year 3: [], gym 3: [], "caretaker's office": [], music room: [], swimming pool: [], science lab: [], falcons class: [], toilets: [], buy a beer: [], salle informatique: []}
- name: faculty of science
  places:
    a: {title: SCI_atrium_01}
    b: {title: SCI_atrium_02, labels: [Defibrillator]}
    c: {title: LT1}
    d: {title: Lecture Theatre 2}
    e: {title: B104 Physics Lab, labels: [Oscilloscopes]}
    f: {title: B106 Computer Cluster}
    g: {title: B110 Seminar}
    h: {title: Outside B104}
    i: {title: "Prof. Quillfeather's office"}
    j: {title: "Dean's Office"}
    k: {title: Print & Copy}
    l: {title: Quark Cafe}
    m: {title: Lifts L1}
    n: {title: Observatory dome}
    o: {title: WC (accessible)}
  asks: {auditorium: [c,d], lecture hall: [c,d], laboratory: [e], computer room: [f], coffee shop: [l], elevator: [m], restrooms: [o], main hall: [a,b], office: [i,j], copy shop: [k], disabled toilet: [o],
    b104: [e], room B 106: [f], "110": [g], "quillfeather's office": [i], dean: [j], lecture theatre 1: [c], second lecture theatre: [d],
    print my thesis: [k], look at the stars: [n], need caffeine: [l], check my email: [f], bursting: [o], oscilloscope: [e], defibrillator: [b], telescope: [n],
    laboratorium fizycznego: [e], Hörsaal: [c,d], ascenseur: [m], aseos: [o], phsyics lab: [e], cosy little cafe: [l],
    chemistry lab: [], b105: [], c104: [], lecture theatre 3: [], "professor marlwick's office": [], "rector's office": [], library: [], greenhouse: [], dormitory: [], get a haircut: []}
- name: ironworks makerspace
  places:
    a: {title: Front door, labels: [Tap your fob]}
    b: {title: Common area, labels: [Snack fridge, Back]}
    c: {title: Woodshop 1, labels: [Table saw]}
    d: {title: Woodshop 2, labels: [Dust collector, Bandsaw]}
    e: {title: Welding}
    f: {title: Metal lathe + mill}
    g: {title: Laser}
    h: {title: 3DP farm}
    i: {title: Electronics bench}
    j: {title: Sewing & embroidery}
    k: {title: Member storage}
    l: {title: Loading dock}
    m: {title: Restroom}
  asks: {carpentry workshop: [c,d], metal shop: [e,f], lounge: [b], entrance: [a], toilet: [m], textiles area: [j], lockers: [k], delivery bay: [l], machine shop: [f], 3d printing room: [h],
    woodshop: [c,d], woodshop 2: [d], laser cutter: [g], electronics: [i], common room: [b], dock: [l], mill: [f],
    weld something: [e], solder a board: [i], hem my trousers: [j], cut plywood: [c,d,g], unload my truck: [l], peckish: [b], band saw: [d], multimeter: [i], sewing machine: [j], lathe: [f],
    imprimante 3D: [h], Holzwerkstatt: [c,d], spawalni: [e], cortadora láser: [g], eletronics bench: [i], noisy old table saw: [c],
    pottery studio: [], darkroom: [], woodshop 3: [], paint booth: [], kiln: [], waterjet cutter: [], blow glass: [], recording studio: [], bedroom: [], back garden: []}
- name: county museum
  places:
    a: {title: Admissions}
    b: {title: Great Hall, labels: [Whale skeleton]}
    c: {title: Gallery 1 - Prehistory, labels: [Flint axes, Mammoth tusk]}
    d: {title: Gallery 2 - The Romans, labels: [Mosaic floor]}
    e: {title: Gallery 3 - Age of Steam}
    f: {title: Blue Room (portraits)}
    g: {title: Victorian Kitchen}
    h: {title: Stairs to portraits}
    i: {title: Temp. exhibition}
    j: {title: Shop}
    k: {title: Tea Room}
    l: {title: Cloaks}
    m: {title: Sculpture Court}
  asks: {ticket office: [a], gift store: [j], cafe: [k], coat check: [l], staircase: [h], picture gallery: [f], main hall: [b], courtyard: [m], special exhibit: [i], stone age section: [c], kitchen: [g],
    gallery 2: [d], third gallery: [e], blue room: [f], romans: [d], portraits: [f], temporary exhibition: [i], steam: [e],
    buy a souvenir: [j], leave my umbrella: [l], pay for entry: [a], hungry: [k], see some statues: [m], whale: [b], mosaic: [d], mammoth tusk: [c],
    boutique: [j], szatni: [l], Kasse: [a], biglietteria: [a], scuplture court: [m], charming tea room: [k],
    gallery 4: [], red room: [], egyptian gallery: [], vikings: [], victorian bedroom: [], planetarium: [], mummy: [], elevator: [], "curator's office": [], fill up with petrol: []}
- name: brightloop offices
  places:
    a: {title: Brightloop HQ | Welcome desk}
    b: {title: Brightloop HQ | Open plan east}
    c: {title: Brightloop HQ | Open plan west, labels: [Photocopier]}
    d: {title: Brightloop HQ | Boardroom}
    e: {title: Brightloop HQ | Mtg 2.01 Everest}
    f: {title: Brightloop HQ | Mtg 2.02 Fuji}
    g: {title: Brightloop HQ | CEO}
    h: {title: Brightloop HQ | HR}
    i: {title: Brightloop HQ | Pantry, labels: [Espresso machine]}
    j: {title: Brightloop HQ | Phone booths}
    k: {title: Brightloop HQ | Servers}
    l: {title: Brightloop HQ | Chill zone, labels: [Ping pong]}
    m: {title: Brightloop HQ | Bike store}
  asks: {reception: [a], conference room: [d,e,f], kitchenette: [i], "boss's office": [g], human resources: [h], data centre: [k], break room: [l,i], desks: [b,c], bicycle parking: [m], meeting room: [d,e,f],
    "2.01": [e], room 2.02: [f], fuji: [f], everest meeting room: [e], west open plan: [c], board room: [d], "chief executive's office": [g],
    make a private call: [j], heat up my lunch: [i], ask about my contract: [h], make copies: [c], unwind: [l], coffee machine: [i], table tennis table: [l], server racks: [k],
    salle de réunion: [d,e,f], Empfang: [a], serwerowni: [k], cocina: [i], meating room: [d,e,f], fancy boardroom: [d],
    "2.03": [], room 1.01: [], kilimanjaro: [], "cfo's office": [], legal department: [], north open plan: [], showers: [], car garage: [], pool table: [], chapel: []}
- name: westbrook clinic
  places:
    a: {title: Car park}
    b: {title: Reception}
    c: {title: Waiting area, labels: [Water cooler, Toy corner]}
    d: {title: Consult 1 - Dr Ashvale}
    e: {title: Consult 2 - Dr Penhollow}
    f: {title: Phlebotomy}
    g: {title: Hall to X-ray}
    h: {title: X-ray}
    i: {title: Physio}
    j: {title: Dental suite}
    k: {title: Dispensary}
    l: {title: Patient WC, labels: [Baby changing table]}
  asks: {pharmacy: [k], radiology: [h], dentist: [j], "doctor's office": [d,e], bathroom: [l], front desk: [b], parking lot: [a], physical therapy: [i], examination room: [d,e], waiting room: [c], corridor: [g],
    dr ashvale: [d], "penhollow's room": [e], consulting room 2: [e], first consulting room: [d], x ray: [h], phlebotomy: [f], dental: [j],
    get my blood drawn: [f], toothache: [j], pick up a prescription: [k], book an appointment: [b], change a nappy: [l], water cooler: [c], toys: [c], "dentist's chair": [j],
    apteki: [k], Wartezimmer: [c], "salle d'attente": [c], dentista: [j], recpetion: [b], quiet waiting area: [c],
    dr morrowby: [], consulting room 3: [], mri scanner: [], operating theatre: [], maternity ward: [], optician: [], cafeteria: [], staff wc: [], get my eyes tested: [], bowling alley: []}
- name: pulse leisure centre
  places:
    a: {title: turnstiles}
    b: {title: cardio_1}
    c: {title: cardio_2, labels: [Rowing machines]}
    d: {title: free_weights}
    e: {title: studio_A_yoga}
    f: {title: studio_B_spin}
    g: {title: changing_m}
    h: {title: changing_f}
    i: {title: to_pool}
    j: {title: pool_25m, labels: [Diving board]}
    k: {title: steam_room}
    l: {title: squash_ct_1}
    m: {title: squash_ct_2}
    n: {title: juice_bar}
  asks: {locker room: [g,h], weight room: [d], swimming pool: [j], entrance: [a], cafe: [n], hammam: [k], cycling studio: [f], gym floor: [b,c,d], "women's changing room": [h], "men's lockers": [g],
    studio a: [e], studio b: [f], squash court: [l,m], court 2: [m], cardio: [b,c], first squash court: [l], yoga studio: [e],
    lift weights: [d], get changed: [g,h], go for a dip: [j], a smoothie: [n], meditate: [e], dumbbells: [d], rower: [c], treadmills: [b,c], diving board: [j],
    basenu: [j], vestiaires: [g,h], Dampfbad: [k], zwembad: [j], sqash court: [l,m], huge heated pool: [j],
    studio c: [], squash court 3: [], tennis court: [], climbing wall: [], boxing ring: [], ice rink: [], creche: [], play golf: [], get a massage: [], library: []}
- name: parish church
  places:
    a: {title: Lychgate}
    b: {title: Churchyard}
    c: {title: South Porch, labels: [Notice board]}
    d: {title: Nave (west end), labels: [Norman font]}
    e: {title: Nave (east end), labels: [Pulpit]}
    f: {title: Chancel & High Altar}
    g: {title: Lady Chapel, labels: [Votive candles]}
    h: {title: Organ loft}
    i: {title: Vestry}
    j: {title: Tower steps}
    k: {title: Ringing chamber}
    l: {title: Parish Hall}
  asks: {graveyard: [b], entrance: [c,a], sacristy: [i], side chapel: [g], stairs: [j], bell tower: [k,j], community room: [l], sanctuary: [f], gate: [a], cemetery: [b],
    nave: [d,e], west end of the nave: [d], high altar: [f], lady chapel: [g], porch: [c], parish hall: [l], chancel: [f],
    light a candle: [g], ring the bells: [k], say a prayer: [d,e,f,g], visit a grave: [b], sit in a pew: [d,e], baptismal font: [d], pipe organ: [h], pulpit: [e],
    ołtarza: [f], Orgel: [h], cimetière: [b], sagrestia: [i], chaple: [g], beautiful old nave: [d,e],
    crypt: [], north porch: [], cloister: [], "bishop's office": [], gift shop: [], toilets: [], refectory: [], museum: [], go swimming: [], server room: []}
- name: bottling plant
  places:
    a: {title: 01 Gatehouse}
    b: {title: 02 PPE station, labels: [Hard hats, Ear defenders]}
    c: {title: 03 Goods In}
    d: {title: 04 Mixing tanks}
    e: {title: 05 Filling Line A}
    f: {title: 06 Filling Line B}
    g: {title: 07 Labelling / Packing, labels: [Palletising robot]}
    h: {title: 08 QC Lab}
    i: {title: 09 Control Rm}
    j: {title: 10 Warehouse, labels: [Forklift charging point]}
    k: {title: 11 Despatch}
    l: {title: 12 Mess room}
    m: {title: "13 Shift manager's office"}
  asks: {security post: [a], production line: [e,f], laboratory: [h], canteen: [l], storage: [j], shipping: [k], receiving dock: [c], packaging area: [g], office: [m], quality control: [h],
    line b: [f], filling line a: [e], control room: [i], shift manager: [m], goods in: [c], mixing: [d], ppe: [b],
    get a helmet: [b], test a sample: [h], eat my sandwiches: [l], drop off a delivery: [c], see bottles being filled: [e,f], forklift: [j], robot: [g], tanks: [d],
    magazynu: [j], Leitstand: [i], laboratoire: [h], comedor: [l], wharehouse: [j], massive steel tanks: [d],
    line c: [], "sales manager's office": [], boiler room: [], paint shop: [], showroom: [], furnace: [], showers: [], control room 2: [], take a nap in a bed: [], ballroom: []}
- name: downtown loft
  places:
    a: {title: IMG_2041, labels: [Entry]}
    b: {title: Living/Dining, labels: [Gas fireplace]}
    c: {title: Kitchenette}
    d: {title: Primary BR}
    e: {title: WIC, labels: [Walk-in closet]}
    f: {title: Full BA, labels: [Clawfoot tub]}
    g: {title: Half bath}
    h: {title: Den / WFH}
    i: {title: "Pip's nursery"}
    j: {title: Balcony}
    k: {title: IMG_2057}
  asks: {lounge: [b], dining room: [b], master bedroom: [d], home office: [h], dressing room: [e], toilet: [f,g], terrace: [j], "baby's room": [i], front door: [a], kitchen: [c], powder room: [g],
    "pip's room": [i], den: [h], half bath: [g], primary: [d], full bathroom: [f], walk in closet: [e], nursery: [i],
    get some work done: [h], have a smoke: [j], boil an egg: [c], put the baby down: [i], soak in the bath: [f], fireplace: [b], crib: [i], bathtub: [f],
    balkonu: [j], soggiorno: [b], Küche: [c], chambre de bébé: [i], balcany: [j], cute tiny kitchen: [c],
    "milo's room": [], third bathroom: [], garden: [], garage: [], guest bedroom: [], staircase: [], hot tub: [], wine cellar: [], mow the lawn: [], Dachboden: []}
- name: lycee des tilleuls
  places:
    a: {title: hall_entree, labels: [Retour au hall]}
    b: {title: vie_scolaire}
    c: {title: bureau_proviseur}
    d: {title: salle_24}
    e: {title: salle_26}
    f: {title: salle_tp_1_chimie, labels: [Hotte aspirante]}
    g: {title: salle_tp_2_svt, labels: [Microscopes]}
    h: {title: couloir_cdi}
    i: {title: CDI, labels: [Aller à la bibliothèque]}
    j: {title: self}
    k: {title: gymnase}
    l: {title: cour}
    m: {title: infirmerie}
    n: {title: salle_des_profs}
  asks: {entrance: [a], library: [i], cafeteria: [j], "headmaster's office": [c], chemistry lab: [f], biology lab: [g], sports hall: [k], playground: [l], staff room: [n], classroom: [d,e], lab: [f,g],
    room 24: [d], "26": [e], tp 2: [g], cdi: [i], vie scolaire: [b], first lab: [f], corridor to the library: [h],
    feeling sick: [m], borrow a novel: [i], starving: [j], play basketball: [k], talk to a teacher: [n], microscope: [g], fume hood: [f], test tubes: [f,g],
    sali 24: [d], cantine: [j], Schulhof: [l], enfermería: [m], gymnasum: [k], big entrance hall: [a],
    room 25: [], room 42: [], tp 3: [], music room: [], dormitory: [], "accountant's office": [], swimming pool: [], computer lab: [], salle 28: [], wash my car: []}
- name: gite les lavandes
  places:
    a: {title: Les Lavandes - Portail}
    b: {title: Les Lavandes - Séjour, labels: [Cheminée]}
    c: {title: Les Lavandes - Cuisine}
    d: {title: Les Lavandes - Ch. bleue}
    e: {title: Les Lavandes - Ch. jaune}
    f: {title: Les Lavandes - Chambre enfants, labels: [Lits superposés]}
    g: {title: Les Lavandes - SdB}
    h: {title: Les Lavandes - WC}
    i: {title: Les Lavandes - Terrasse, labels: [Barbecue]}
    j: {title: Les Lavandes - Piscine}
    k: {title: Les Lavandes - Cave à vin}
    l: {title: Les Lavandes - Buanderie}
  asks: {living room: [b], bedroom: [d,e,f], bathroom: [g,h], loo: [h], patio: [i], pool: [j], cellar: [k], laundry: [l], gate: [a], kitchen: [c], outdoors: [a,i,j],
    blue bedroom: [d], yellow room: [e], "kids' room": [f], sdb: [g], wine cellar: [k], séjour: [b], chambre jaune: [e],
    cool off in the water: [j], fetch a bottle of red: [k], grill sausages: [i], sleepy: [d,e,f], wash my hair: [g], bunk beds: [f], fireplace: [b], washing machine: [l],
    kuchni: [c], Wohnzimmer: [b], salle de bains: [g], camera blu: [d], swiming pool: [j], gorgeous sunny terrace: [i],
    green bedroom: [], fourth bedroom: [], second kitchen: [], garage: [], office: [], attic: [], billiard room: [], sauna: [], chambre rouge: [], catch a train: []}
- name: mediatheque du canal
  places:
    a: {title: Parvis}
    b: {title: Accueil / Prêts-retours, labels: [Automate de prêt]}
    c: {title: Presse et magazines}
    d: {title: Espace jeunesse 1}
    e: {title: Espace jeunesse 2, labels: [Heure du conte]}
    f: {title: BD - Mangas}
    g: {title: Romans adultes}
    h: {title: Escalier vers auditorium}
    i: {title: Auditorium, labels: [Piano à queue]}
    j: {title: Salle de travail silencieuse}
    k: {title: Espace numérique, labels: [Imprimante]}
    l: {title: Sanitaires}
  asks: {front desk: [b], "children's section": [d,e], comics: [f], fiction: [g], study room: [j], computer area: [k], toilets: [l], stairs: [h], concert hall: [i], forecourt: [a], periodicals: [c],
    auditorium: [i], jeunesse 2: [e], manga: [f], accueil: [b], adult novels: [g], espace numérique: [k], presse: [c],
    return a book: [b], "read today's paper": [c], revise in peace: [j], use the internet: [k], listen to story time: [e], grand piano: [i], printer: [k], picture books: [d,e],
    toalety: [l], Treppe: [h], fumetti: [f], coin des enfants: [d,e], auditorum: [i], nice quiet study room: [j],
    cafe: [], lift: [], archives: [], "director's office": [], jeunesse 3: [], roof garden: [], 3d printer: [], car park: [], have a shower: [], cuisine: []}
- name: autohaus
  places:
    a: {title: Kundenparkplatz, labels: [E-Ladesäule]}
    b: {title: Empfang}
    c: {title: Ausstellung Neuwagen 1}
    d: {title: Ausstellung Neuwagen 2, labels: [Cabrio]}
    e: {title: Gebrauchtwagen}
    f: {title: Büro Fr. Tannwald}
    g: {title: Büro Geschäftsführung}
    h: {title: Durchgang zur Werkstatt}
    i: {title: Werkstatt, labels: [Hebebühne]}
    j: {title: Reifenlager}
    k: {title: Waschanlage}
    l: {title: Kaffee-Ecke}
    m: {title: Kunden-WC}
  asks: {showroom: [c,d], repair shop: [i], car wash: [k], parking: [a], reception: [b], restroom: [m], office: [f,g], tyre storage: [j], coffee corner: [l], used cars: [e], passage: [h],
    "ms tannwald's office": [f], tannwald: [f], "managing director's office": [g], showroom 2: [d], werkstatt: [i], new cars: [c,d], customer toilet: [m],
    get my brakes fixed: [i], charge my ev: [a], my car is filthy: [k], buy a car: [c,d,e], an espresso: [l], convertible: [d], winter tyres: [j], car hoist: [i],
    warsztatu: [i], Toilette: [m], lavage auto: [k], aparcamiento: [a], showrom: [c,d], shiny new cars: [c,d],
    "mr birkfeld's office": [], showroom 3: [], motorcycles: [], paint shop: [], petrol station: [], restaurant: [], playground: [], Büro Herr Moosbach: [], bedroom: [], see a doctor: []}
- name: einfamilienhaus
  places:
    a: {title: EG Diele}
    b: {title: EG Wohnen/Essen, labels: [Kachelofen]}
    c: {title: EG Küche}
    d: {title: EG Gäste-WC}
    e: {title: Treppe zum OG}
    f: {title: OG Eltern}
    g: {title: OG Kind 1}
    h: {title: OG Kind 2}
    i: {title: OG Bad, labels: [Regendusche]}
    j: {title: DG Arbeitszimmer}
    k: {title: KG Heizung, labels: [Wärmepumpe]}
    l: {title: KG Hobbyraum, labels: [Billardtisch]}
    m: {title: Carport}
    n: {title: Garten}
  asks: {hallway: [a], lounge: [b], dining area: [b], master bedroom: [f], "children's room": [g,h], study: [j], boiler room: [k], basement: [k,l], yard: [n], staircase: [e], bedroom: [f,g,h], toilet: [d,i],
    guest toilet: [d], "second kid's room": [h], kind 1: [g], "parents' room": [f], hobby room: [l], carport: [m],
    park: [m], make a sandwich: [c], answer emails: [j], play snooker: [l], water the flowers: [n], heat pump: [k], pool table: [l], shower: [i],
    łazienki: [i,d], Kinderzimmer: [g,h], jardin: [n], keuken: [c], kitchn: [c], spacious bright living room: [b],
    pool: [], "third children's room": [], guest bedroom: [], balcony: [], sauna: [], conservatory: [], elevator: [], Schwimmbad: [], feed the horses: [], ticket office: []}
- name: hochschule technikum
  places:
    a: {title: Haupteingang Geb. C}
    b: {title: Foyer, labels: [Lageplan, Zurück]}
    c: {title: Audimax}
    d: {title: HS 2}
    e: {title: SR 1.12}
    f: {title: SR 1.14}
    g: {title: Robotiklabor, labels: [Roboterarm]}
    h: {title: Windkanal}
    i: {title: Flur vor der Mensa}
    j: {title: Mensa}
    k: {title: Bib Lesesaal}
    l: {title: Prüfungsamt}
    m: {title: Fachschaft, labels: [Kicker]}
  asks: {lecture hall: [c,d], seminar room: [e,f], dining hall: [j], library: [k], robotics lab: [g], lobby: [b], main entrance: [a], exams office: [l], student union: [m], corridor: [i], reading room: [k],
    "1.12": [e], room 1.14: [f], audimax: [c], lecture hall 2: [d], mensa: [j], wind tunnel: [h], building c entrance: [a],
    grab lunch: [j], register for an exam: [l], study quietly: [k], test aerodynamics: [h], attend a lecture: [c,d], robot arm: [g], foosball: [m], campus map: [b],
    stołówki: [j], Bibliothek: [k], amphi: [c,d], aula 1.12: [e], semniar room: [e,f], cool robot lab: [g],
    "1.13": [], room 2.12: [], lecture hall 5: [], chemistry lab: [], building d: [], gym: [], "dean's office": [], clean room: [], Raum 1.16: [], sunbathe on the beach: []}
- name: szkola podstawowa
  places:
    a: {title: Wejście główne}
    b: {title: Szatnia}
    c: {title: Sekretariat}
    d: {title: Gabinet dyrektora}
    e: {title: Sala 12}
    f: {title: Sala 15 - matematyka}
    g: {title: Pracownia fizyczna}
    h: {title: Prac. komputerowa, labels: [Drukarka 3D]}
    i: {title: Korytarz do sali gimnastycznej}
    j: {title: Sala gimnastyczna, labels: [Drabinki]}
    k: {title: Biblioteka, labels: [Idź do biblioteki]}
    l: {title: Stołówka}
    m: {title: Świetlica}
    n: {title: Boisko}
    o: {title: Gabinet pielęgniarki}
  asks: {cloakroom: [b], school office: [c], principal: [d], physics lab: [g], it room: [h], gym: [j], lunchroom: [l], football pitch: [n], after-school club: [m], "nurse's office": [o], front door: [a],
    room 12: [e], classroom 15: [f], maths room: [f], sekretariat: [c], świetlica: [m], hallway to the gym: [i], "head teacher's office": [d],
    leave my jacket: [b], have a headache: [o], kick a ball: [n,j], find something to read: [k], learn to code: [h], 3d printer: [h], wall bars: [j], computers: [h],
    biblioteki: [k], sali 12: [e], sali gimnastycznej: [j], stolowki: [l], bibliothèque: [k], libarry: [k], new computer lab: [h],
    room 13: [], sali 21: [], chemistry lab: [], "psychologist's office": [], basenu: [], chapel: [], geography room: [], tuck shop: [], pracowni biologicznej: [], withdraw cash: []}
- name: dwor muzeum
  places:
    a: {title: Dwór - dziedziniec, labels: [Studnia]}
    b: {title: Dwór - sień}
    c: {title: Dwór - kasa i sklepik}
    d: {title: Dwór - Sala Balowa 1, labels: [Kryształowy żyrandol]}
    e: {title: Dwór - Sala Balowa 2}
    f: {title: Dwór - Salon Zielony, labels: [Fortepian]}
    g: {title: Dwór - jadalnia}
    h: {title: Dwór - sypialnia hrabiny}
    i: {title: Dwór - zbrojownia}
    j: {title: Dwór - kaplica}
    k: {title: Dwór - oranżeria}
    l: {title: Dwór - wozownia}
  asks: {courtyard: [a], entrance hall: [b], ticket desk: [c], ballroom: [d,e], dining room: [g], bedchamber: [h], armoury: [i], chapel: [j], greenhouse: [k], coach house: [l], drawing room: [f],
    green salon: [f], "countess's bedroom": [h], second ballroom view: [e], orangery: [k], sala balowa: [d,e], kasa: [c], wozownia: [l],
    buy postcards: [c], pray: [j], see old weapons: [i], dance a waltz: [d,e], look at exotic plants: [k], chandelier: [d], piano: [f], carriages: [l], swords: [i],
    kaplicy: [j], jadalni: [g], Ballsaal: [d,e], cour: [a], armory room: [i], magnificent ballroom: [d,e],
    red salon: [], "king's bedroom": [], bathroom: [], dungeon: [], tower: [], library: [], kuchni: [], throne room: [], charge my car: [], laser cutter: []}
- name: piso centro
  places:
    a: {title: Recibidor}
    b: {title: Salón-comedor, labels: [Aire acondicionado]}
    c: {title: Cocina, labels: [Horno y vitrocerámica]}
    d: {title: Pasillo a dormitorios}
    e: {title: Dorm. principal}
    f: {title: Dorm. 2}
    g: {title: Dorm. 3}
    h: {title: Baño 1}
    i: {title: Baño 2, labels: [Bañera de hidromasaje]}
    j: {title: Azotea, labels: [Tendedero]}
    k: {title: Trastero}
    l: {title: Plaza de garaje}
  asks: {entrance hall: [a], living room: [b], bedroom: [e,f,g], washroom: [h,i], roof terrace: [j], storeroom: [k], parking space: [l], corridor: [d], kitchen: [c], dining room: [b],
    master bedroom: [e], third bedroom: [g], bedroom two: [f], bathroom 1: [h], second bathroom: [i], azotea: [j], garage: [l],
    hang out the washing: [j], bake something: [c], lie down: [e,f,g], freshen up: [h,i], stash some boxes: [k], jacuzzi: [i], oven: [c], air conditioner: [b],
    habitación principal: [e], cuarto de baño: [h,i], salonu: [b], cucina: [c], bathrom: [h,i], comfy lounge: [b],
    third bathroom: [], bedroom 4: [], garden: [], piscina: [], study: [], gym: [], fireplace: [], baño 3: [], go skiing: [], lecture hall: []}
- name: albergo sul lago
  places:
    a: {title: Hotel Tre Cigni - Ingresso}
    b: {title: Hotel Tre Cigni - Ricevimento, labels: [Deposito bagagli]}
    c: {title: Hotel Tre Cigni - Sala colazioni}
    d: {title: Hotel Tre Cigni - Bar, labels: [Biliardo]}
    e: {title: Hotel Tre Cigni - Ascensore}
    f: {title: Hotel Tre Cigni - Camera 7 singola}
    g: {title: Hotel Tre Cigni - Camera 18 matrimoniale}
    h: {title: Hotel Tre Cigni - Bagno camera 18}
    i: {title: Hotel Tre Cigni - Suite Glicine}
    j: {title: Hotel Tre Cigni - Terrazza vista lago}
    k: {title: Hotel Tre Cigni - Pontile, labels: [Noleggio canoe]}
    l: {title: Hotel Tre Cigni - Sala congressi}
  asks: {reception: [b], breakfast room: [c], lift: [e], bedroom: [f,g,i], bathroom: [h], jetty: [k], conference hall: [l], entrance: [a], patio: [j], double room: [g], single room: [f],
    room 18: [g], number seven: [f], glicine: [i], suite: [i], bathroom of room 18: [h], lake view terrace: [j], bar: [d],
    leave my luggage: [b], rent a canoe: [k], fancy a spritz: [d], admire the view: [j,k], give a presentation: [l], pool table: [d], double bed: [g,i], boats: [k],
    Frühstücksraum: [c], windy: [e], chambre 7: [f], terrazza: [j], brekfast room: [c], elegant suite: [i],
    room 8: [], room 17: [], swimming pool: [], suite magnolia: [], spa: [], gym: [], camera 81: [], garage: [], work out: [], chemistry lab: []}
- name: loja de casa
  places:
    a: {title: Entrada da loja, labels: [Carrinhos]}
    b: {title: Caixas}
    c: {title: Apoio ao cliente}
    d: {title: Corredor 1 - Tintas}
    e: {title: Corredor 2 - Ferramentas, labels: [Berbequins]}
    f: {title: Corredor 3 - Iluminação}
    g: {title: Exposição cozinhas}
    h: {title: Jardinagem}
    i: {title: Corte de madeira}
    j: {title: Armazém}
    k: {title: Casas de banho clientes}
    l: {title: Estacionamento}
  asks: {checkout: [b], customer service: [c], garden centre: [h], stockroom: [j], restrooms: [k], car park: [l], way in: [a], lighting department: [f], tool section: [e], kitchen displays: [g], tills: [b],
    aisle 1: [d], third aisle: [f], aisle two: [e], paint aisle: [d], wood cutting: [i], armazém: [j], jardinagem: [h],
    pay: [b], get a refund: [c], have a plank sawn: [i], buy seeds: [h], repaint my bedroom: [d], drills: [e], light bulbs: [f], shopping trolley: [a], hammer: [e],
    banheiro: [k], kasy: [b], Parkplatz: [l], herramientas: [e], custmer service: [c], huge garden section: [h],
    aisle 4: [], aisle 12: [], bedroom displays: [], bakery: [], fitting rooms: [], pharmacy: [], escalator: [], corredor 7: [], buy fresh fish: [], classroom: []}
- name: buurthuis
  places:
    a: {title: Entree}
    b: {title: Balie}
    c: {title: Grote zaal 1, labels: [Podium]}
    d: {title: Grote zaal 2}
    e: {title: Gang naar de keuken}
    f: {title: Keuken}
    g: {title: Vergaderruimte 0.03}
    h: {title: Atelier, labels: [Schildersezels]}
    i: {title: Muziekstudio, labels: [Drumstel]}
    j: {title: Kinderopvang}
    k: {title: Toiletten}
    l: {title: Fietsenstalling}
    m: {title: Kantoor beheerder}
  asks: {main hall: [c,d], information desk: [b], kitchen: [f], meeting room: [g], art room: [h], daycare: [j], lavatory: [k], bike shed: [l], office: [m], rehearsal room: [i], hallway: [e],
    "0.03": [g], room 3: [g], "manager's office": [m], grote zaal: [c,d], atelier: [h], music studio: [i], entree: [a],
    drop off my toddler: [j], paint a picture: [h], lock up my bicycle: [l], make soup: [f], record a song: [i], stage: [c], drums: [i], easel: [h],
    keuken: [f], toilettes: [k], Besprechungsraum: [g], guardería: [j], kitchin: [f], lovely bright art studio: [h],
    "0.04": [], small hall: [], gym: [], library: [], garden: [], dance studio: [], car garage: [], slaapkamer: [], take a shower: [], x-ray: []}
- name: pivovar a penzion
  places:
    a: {title: Nádvoří}
    b: {title: Recepce penzionu}
    c: {title: Pivnice, labels: [Výčep, Šipky]}
    d: {title: Letní zahrádka}
    e: {title: Varna, labels: [Měděné kotle]}
    f: {title: Schody do sklepa}
    g: {title: Ležácký sklep, labels: [Dubové sudy]}
    h: {title: Prodejna}
    i: {title: Pokoj č. 3}
    j: {title: Pokoj č. 5}
    k: {title: Koupelna}
    l: {title: Pivní lázně}
  asks: {pub: [c], beer garden: [d], brewhouse: [e], cellar: [g], shop: [h], guest room: [i,j], bathroom: [k], spa: [l], courtyard: [a], stairs: [f], front desk: [b],
    room 3: [i], room number five: [j], varna: [e], beer spa: [l], cellar stairs: [f], lager cellar: [g], pivnice: [c],
    have a pint: [c,d], check in: [b], see how beer is made: [e], buy bottles to take home: [h], go to bed: [i,j], oak barrels: [g], dartboard: [c], copper kettles: [e],
    sklepa: [g], pokoje 5: [j], Biergarten: [d], koupelny: [k], celler: [g], cosy old pub: [c],
    room 4: [], pokoje 6: [], distillery: [], vineyard: [], bowling alley: [], lift: [], conference room: [], second bathroom: [], play squash: [], dentist: []}
- name: robot map of a bungalow
  places:
    n1: {summary: "hallway, with a shoe rack and a round mirror"}
    n2: {summary: "kitchen, with a steel fridge and a red kettle"}
    n3: {summary: "kitchen, with a sink and a dishwasher"}
    n4: {summary: "living room, with a grey sofa and a television"}
    n5: {summary: "living room, with an upright piano and a floor lamp"}
    n6: {summary: "dining room, with an oak table and six chairs"}
    n7: {summary: "bedroom, with a double bed and a white wardrobe"}
    n8: {summary: "bedroom, with a bunk bed and a toy box"}
    n9: {summary: "bathroom, with a toilet and a shower"}
    n10: {summary: "laundry room, with a washing machine and an ironing board"}
    n11: {summary: "garage, with a blue bicycle and a workbench"}
  asks: {lounge: [n4,n5], kitchen: [n2,n3], bedroom: [n7,n8], restroom: [n9], utility room: [n10], corridor: [n1], "kids' room": [n8], dining area: [n6], garage: [n11], master bedroom: [n7],
    red kettle: [n2], refrigerator: [n2], couch: [n4], piano: [n5], bike: [n11], wooden table: [n6], white closet: [n7], telly: [n4], bed: [n7,n8],
    make tea: [n2], iron a shirt: [n10], play some music: [n5], put on my shoes: [n1], wash up the plates: [n3], tired: [n7,n8,n4],
    lodówki: [n2], Waschmaschine: [n10], salle à manger: [n6], ducha: [n9], dishwaser: [n3], comfy grey sofa: [n4],
    blue kettle: [], red sofa: [], green bicycle: [], bathtub: [], office: [], garden: [], third bedroom: [], guitar: [], stairs: [], swim: []}
- name: robot map of an office floor
  places:
    n1: {summary: "lobby, with a reception desk and a large fern"}
    n2: {summary: "corridor, with an elevator and a fire extinguisher"}
    n3: {summary: "corridor, with a water dispenser and a notice board"}
    n4: {summary: "office, with two monitors and a black swivel chair"}
    n5: {summary: "office, with a standing desk and a green filing cabinet"}
    n6: {summary: "meeting room, with a whiteboard and a projector"}
    n7: {summary: "meeting room, with a glass table and orange chairs"}
    n8: {summary: "copy room, with a printer and a paper shredder"}
    n9: {summary: "break room, with a microwave and a coffee machine"}
    n10: {summary: "restroom, with sinks and a hand dryer"}
    n11: {summary: "storage room, with cardboard boxes and a mop"}
  asks: {reception: [n1], hallway: [n2,n3], conference room: [n6,n7], office: [n4,n5], kitchenette: [n9], toilets: [n10], supply closet: [n11], lift: [n2], print room: [n8], entrance: [n1],
    whiteboard: [n6], orange chairs: [n7], filing cabinet: [n5], plant: [n1], extinguisher: [n2], computer screens: [n4], bulletin board: [n3], glass table: [n7],
    destroy some documents: [n8], parched: [n3,n9], warm up leftovers: [n9], show my slides: [n6], clean up a spill: [n11],
    drukarki: [n8], machine à café: [n9], Aufzug: [n2], sala riunioni: [n6,n7], projecter: [n6], handy standing desk: [n5],
    blue chairs: [], red filing cabinet: [], server room: [], sofa: [], vending machine: [], staircase: [], 3d printer: [], bedroom: [], balcony: [], lift weights: []}
- name: robot map of a care ward
  places:
    n1: {summary: "nurses' station, with a counter and a telephone"}
    n2: {summary: "corridor, with handrails and a wheelchair"}
    n3: {summary: "patient room, with a hospital bed and a drip stand"}
    n4: {summary: "patient room, with two beds and yellow curtains"}
    n5: {summary: "day room, with armchairs and a fish tank"}
    n6: {summary: "dining room, with round tables and a tea trolley"}
    n7: {summary: "bathroom, with a bathtub and a hoist"}
    n8: {summary: "toilet, with grab bars and a washbasin"}
    n9: {summary: "linen store, with towels and folded sheets"}
    n10: {summary: "therapy room, with an exercise bike and blue mats"}
    n11: {summary: "medicine room, with a locked cabinet and a small fridge"}
    n12: {summary: "patio, with a wooden bench and flower pots"}
  asks: {lounge: [n5], bedroom: [n3,n4], canteen: [n6], wc: [n8], physio: [n10], outside: [n12], hallway: [n2], nurses desk: [n1], linen cupboard: [n9], drug store room: [n11],
    aquarium: [n5], wheelchair: [n2], iv pole: [n3], yellow curtains: [n4], bench: [n12], phone: [n1], stationary bike: [n10], blue mats: [n10],
    get clean bedding: [n9], fetch the pills: [n11], have a bath: [n7], some fresh air: [n12], have supper: [n6],
    fauteuil roulant: [n2], Badewanne: [n7], jadalni: [n6], toallas: [n9], wheelchiar: [n2], peaceful patio: [n12],
    green curtains: [], red mats: [], operating room: [], treadmill: [], piano: [], x-ray machine: [], chapel: [], metal bench: [], garage: [], weld a pipe: []}
- name: robot map of a depot
  places:
    n1: {summary: "loading bay, with a roller door and wooden pallets"}
    n2: {summary: "warehouse aisle, with tall racks and a yellow forklift"}
    n3: {summary: "warehouse aisle, with blue barrels and a ladder"}
    n4: {summary: "packing area, with a conveyor belt and rolls of tape"}
    n5: {summary: "cold room, with crates of fruit"}
    n6: {summary: "workshop, with a drill press and a red toolbox"}
    n7: {summary: "charging area, with a docking station and batteries"}
    n8: {summary: "office, with a laptop and a wall calendar"}
    n9: {summary: "locker room, with grey lockers and safety vests"}
    n10: {summary: "yard, with a white truck and recycling bins"}
  asks: {loading dock: [n1], warehouse: [n2,n3], cold storage: [n5], changing room: [n9], repair shop: [n6], outdoors: [n10], office: [n8], packaging: [n4], aisle: [n2,n3], charger: [n7],
    forklift: [n2], blue drums: [n3], lorry: [n10], conveyor: [n4], red toolbox: [n6], hi-vis vests: [n9], computer: [n8], pallets: [n1],
    recharge: [n7], throw out the cardboard: [n10], drill a hole: [n6], wrap a parcel: [n4], get some apples: [n5],
    Gabelstapler: [n2], drabiny: [n3], chambre froide: [n5], taller: [n6], forklfit: [n2], trusty old ladder: [n3],
    red forklift: [], green barrels: [], black truck: [], crane: [], canteen: [], toilet: [], lathe: [], meeting room: [], sofa: [], watch a movie: []}
- name: robot map of a guesthouse
  places:
    n1: {summary: "porch, with a doormat and an umbrella stand"}
    n2: {summary: "staircase, with a red carpet and framed photos"}
    n3: {summary: "lounge, with a stone fireplace and a brown leather sofa"}
    n4: {summary: "library, with bookshelves and a globe"}
    n5: {summary: "games room, with a pool table and a dartboard"}
    n6: {summary: "kitchen, with a gas stove and copper pans"}
    n7: {summary: "bedroom, with a four-poster bed and a dressing table"}
    n8: {summary: "bathroom, with a toilet and a green bathtub"}
    n9: {summary: "cellar, with wine racks and a boiler"}
    n10: {summary: "garden, with a pond and a swing"}
  asks: {entrance: [n1], stairs: [n2], sitting room: [n3], reading room: [n4], playroom: [n5], basement: [n9], backyard: [n10], loo: [n8], guest room: [n7], kitchen: [n6],
    billiard table: [n5], leather couch: [n3], globe: [n4], cooker: [n6], green tub: [n8], red carpet: [n2], pond: [n10], umbrellas: [n1],
    warm up by the fire: [n3], pick a wine: [n9], fry an egg: [n6], do my makeup: [n7,n8], throw darts: [n5],
    kominka: [n3], escalera: [n2], Keller: [n9], balançoire: [n10], firplace: [n3], grand old library: [n4],
    pool: [], white sofa: [], blue carpet: [], bunk bed: [], second bedroom: [], elevator: [], attic: [], trampoline: [], washing machine: [], print a ticket: []}
- name: thornfield academy
  places:
    a: {title: Front of school}
    b: {title: RECEPTION (new)}
    c: {title: Corridor to Science}
    d: {title: S1 Chem}
    e: {title: S2 Bio}
    f: {title: Art 1}
    g: {title: Art 2, labels: [Kiln]}
    h: {title: LRC}
    i: {title: LRC mezz}
    j: {title: Refectory}
    k: {title: Sports Hall final}
    l: {title: Mrs Okafor - Head}
    m: {title: Medical}
    n: {title: Boys WC}
  asks: {tell someone I'm here for a visit: [b], watch acid fizz: [d], peer at onion cells: [e], finish my oil painting: [f,g], take out a paperback: [h,i], fill my stomach: [j], practise layups: [k], complain about a teacher: [l], get ice for a bruise: [m], empty my bladder: [n], cram for tomorrow: [h,i], fire a clay pot: [g], wait for the school bus: [a], buy a hot lunch: [j], have my temperature taken: [m],
    library: [h,i], canteen: [j], gym: [k], principal's office: [l], nurse's room: [m], restroom: [n], laboratory: [d,e], painting studio: [f,g], front desk: [b], hallway: [c], where the books are: [h,i],
    S2: [e], Okafor: [l], art 2: [g], room s1: [d],
    S3: [], girls toilets: [], swim a few lengths: [], physics lab: [], bang on some drums: [], chapel: [], staff parking: [], Mr Dunne's office: []}
- name: northgate engineering school
  places:
    a: {title: ENG_foyer_a}
    b: {title: ENG_foyer_b, labels: [Coffee cart]}
    c: {title: G.01 LT}
    d: {title: G.05 CAD suite}
    e: {title: way to workshops}
    f: {title: Machine Shop - lathes}
    g: {title: Machine Shop - CNC}
    h: {title: "1.12 Robotics"}
    i: {title: "1.14 Wind tunnel"}
    j: {title: Student Hub, labels: [Enquiries]}
    k: {title: "1.20 Dr Varga"}
    l: {title: Toilets G}
    m: {title: Silent study}
  asks: {sit through a thermodynamics lecture: [c], model a bracket on a PC: [d], turn down a steel rod: [f], mill an aluminium block: [g], test my rover: [h], measure drag on a wing: [i], replace my student ID: [j], see my supervisor: [k], go for a wee: [l], read without any noise: [m], get a latte: [b], hear a visiting professor: [c], ask about enrolment: [j], make a metal part: [f,g], log on to a workstation: [d],
    auditorium: [c], computer lab: [d], metal workshop: [f,g], entrance hall: [a,b], lavatory: [l], student services: [j], quiet room: [m], lecturer's office: [k], aerodynamics lab: [i], corridor: [e], lobby: [a,b],
    "1.14": [i], Varga: [k], G.05: [d], room 1.12: [h],
    "1.16": [], G.02: [], stay overnight: [], sports hall: [], get a tooth fixed: [], pharmacy: [], throw a clay vase: [], roof terrace: []}
- name: canal street makers
  places:
    a: {title: START HERE}
    b: {title: Hangout, labels: [Kettle, Sofas]}
    c: {title: Dusty room 1, labels: [Mitre saw]}
    d: {title: Dusty room 2, labels: [Belt sander]}
    e: {title: Hot work, labels: [MIG]}
    f: {title: Prusa corner}
    g: {title: "Lasers!"}
    h: {title: Fabric}
    i: {title: E-bench}
    j: {title: passage to ceramics}
    k: {title: Ceramics}
    l: {title: Bike stand, labels: [Repair tools]}
    m: {title: loo}
  asks: {chop a beam in half: [c], get the splinters off a shelf: [d], stick two steel tubes together: [e], print a phone case: [f], burn my name into a coaster: [g], shorten some curtains: [h], swap a capacitor: [i], make a teapot: [k], mend a puncture: [l], have a brew: [b], rinse my hands: [m], build a birdhouse: [c,d], flop down for a bit: [b], take in a dress: [h], flash a microcontroller: [i],
    woodshop: [c,d], welding bay: [e], "3d printers": [f], sewing area: [h], electronics lab: [i], pottery studio: [k], restroom: [m], lounge: [b], entrance: [a], carpentry room: [c,d], bicycle workshop: [l],
    dusty room 2: [d], Prusa: [f], hot work: [e], e-bench: [i],
    dusty room 3: [], develop my negatives: [], spray booth: [], lift some weights: [], library: [], have a shower: [], car park: [], lecture hall: []}
- name: saltmarsh maritime museum
  places:
    a: {title: "01 Tickets"}
    b: {title: "02 Boat Hall"}
    c: {title: "03 Boat Hall (from above)"}
    d: {title: "04 Wrecks & Rescue"}
    e: {title: "05 Marine Paintings"}
    f: {title: to cafe and shop}
    g: {title: The Galley Cafe}
    h: {title: Gifts}
    i: {title: Little Sailors, labels: [Soft play]}
    j: {title: Reading Rm / Archive}
    k: {title: Lockers}
    l: {title: WCs, labels: [Baby change]}
    m: {title: Quayside}
  asks: {pay to get in: [a], see old fishing vessels: [b,c], learn about lifeboats: [d], look at seascapes: [e], have tea and a scone: [g], get a fridge magnet: [h], let my three-year-old burn off steam: [i], trace my grandfather's ship: [j], dump my rucksack: [k], sort out a dirty nappy: [l], breathe some sea air: [m], find a present for mum: [h], get a bite: [g], study old logbooks: [j], ask what entry costs: [a],
    box office: [a], art gallery: [e], restaurant: [g], souvenir store: [h], playroom: [i], library: [j], cloakroom: [k], bathroom: [l], outdoors: [m], exhibition: [b,c,d,e], room with the ships: [b,c],
    little sailors: [i], "04": [d], the Galley: [g], wrecks: [d],
    aquarium: [], dinosaur gallery: [], watch a movie: [], book a bed for the night: [], gallery 9: [], withdraw some cash: [], planetarium: [], elevator: []}
- name: ledgerwood head office
  places:
    a: {title: L3 lift lobby}
    b: {title: Welcome}
    c: {title: Open plan N}
    d: {title: Open plan S}
    e: {title: Mtg Rm Everest}
    f: {title: Mtg Rm Snowdon}
    g: {title: Pod 1}
    h: {title: Pod 2}
    i: {title: Tea point}
    j: {title: People Team}
    k: {title: Finance}
    l: {title: IT bar}
    m: {title: Print/Post}
    n: {title: corridor to Finance}
    o: {title: CEO}
  asks: {ring my bank without being overheard: [g,h,e,f], get the team round a table: [e,f], microwave my curry: [i], ask about maternity leave: [j], get my train fare paid back: [k], sort out my frozen laptop: [l], run off twenty copies: [m], send a parcel: [m], find a desk for the day: [c,d], pick up a guest pass: [b], talk to the big boss: [o], ride down to the street: [a], make a cup of tea: [i], present to a customer: [e,f], query an invoice: [k],
    conference room: [e,f], phone booth: [g,h], kitchenette: [i], human resources: [j], accounts: [k], tech support: [l], copy room: [m], reception: [b], workspace: [c,d], director's office: [o], elevators: [a],
    Everest: [e], pod 2: [h], snowdon room: [f], south open plan: [d],
    pod 3: [], Kilimanjaro room: [], rinse off after cycling: [], gym: [], server room: [], leave my car: [], daycare: [], legal department: []}
- name: elm road health centre
  places:
    a: {title: Car pk}
    b: {title: Check-in}
    c: {title: Waiting 1}
    d: {title: Waiting 2, labels: [Toy box]}
    e: {title: Consult 1 Dr Rao}
    f: {title: Consult 2 Dr Lindqvist}
    g: {title: Phlebotomy}
    h: {title: Corridor to X-ray}
    i: {title: X-ray}
    j: {title: Physio gym}
    k: {title: Dental}
    l: {title: Dispensary}
    m: {title: Patient WC}
  asks: {say I've come for my ten o'clock: [b], sit until my name is called: [c,d], have this rash looked at: [e,f], give a blood sample: [g], find out if my wrist is broken: [i], strengthen my bad knee: [j], get a cavity filled: [k], pick up antibiotics: [l], use the loo: [m], leave the van: [a], move my appointment: [b], amuse my toddler: [d], talk to a GP: [e,f], get my gums checked: [k], buy aspirin: [l],
    pharmacy: [l], radiology: [i], dentist: [k], reception: [b], waiting area: [c,d], doctor's office: [e,f], rehabilitation room: [j], toilet: [m], parking lot: [a], blood test room: [g], hallway: [h],
    Dr Rao: [e], consulting room 2: [f], Lindqvist: [f], waiting 2: [d],
    consult 3: [], Dr Hale: [], operating theatre: [], order a hot meal: [], maternity ward: [], get new glasses: [], chapel: [], go swimming: []}
- name: st brannock community hub
  places:
    a: {title: Porch}
    b: {title: Main Hall 1}
    c: {title: Main Hall 2, labels: [Stage]}
    d: {title: Servery/Kitchen}
    e: {title: Quiet Chapel}
    f: {title: Youth Den, labels: [Pool table, Xbox]}
    g: {title: Tots Room}
    h: {title: Advice Office}
    i: {title: Mirror Studio}
    j: {title: towards garden}
    k: {title: Veg garden}
    l: {title: Chair store}
    m: {title: Toilets}
  asks: {hold my fiftieth birthday: [b,c], put on a pantomime: [c,b], cook for thirty people: [d], have a word with God: [e], pot a few balls: [f], leave my two-year-old: [g], get help with a benefits form: [h], practise salsa: [i], dig up carrots: [k], fetch extra seating: [l], answer nature's call: [m], wash up the cups: [d], play on a console: [f], do my yoga stretches: [i], get some daylight: [k],
    function room: [b,c], prayer room: [e], games room: [f], creche: [g], dance studio: [i], allotment: [k], storeroom: [l], restrooms: [m], entrance: [a], teen lounge: [f], place to cook: [d],
    youth den: [f], main hall 2: [c], tots: [g], advice office: [h],
    main hall 3: [], sauna: [], borrow a novel: [], weld a gate: [], bell tower: [], computer lab: [], see a dentist: [], bedroom: []}
- name: redcliff college of arts
  places:
    a: {title: Atrium pano}
    b: {title: Life Drawing}
    c: {title: Print Studio, labels: [Screen printing]}
    d: {title: Darkroom}
    e: {title: Mac Lab 2.3}
    f: {title: Practice Rm A, labels: [Upright piano]}
    g: {title: Practice Rm B, labels: [Drum kit]}
    h: {title: Black Box}
    i: {title: Black Box - seats}
    j: {title: link to Black Box}
    k: {title: SU Bar}
    l: {title: Wellbeing}
    m: {title: Art supplies shop}
  asks: {sketch a model: [b], pull a run of posters: [c], process a roll of film: [d], edit my video: [e], run through my Chopin: [f], work on my drum fills: [g], see the student play: [h,i], get a cold pint: [k], talk to someone about panic attacks: [l], buy brushes: [m], rehearse with my trio: [f,g], use Photoshop: [e], learn my lines on stage: [h,i], meet mates for a drink: [k], get a new sketchbook: [m],
    theatre: [h,i], music room: [f,g], computer room: [e], pub: [k], counsellor: [l], store: [m], photo lab: [d], lobby: [a], art classroom: [b,c], printmaking workshop: [c], corridor: [j],
    "2.3": [e], practice room B: [g], black box: [h,i], life drawing: [b],
    practice room C: [], "2.4": [], library: [], fire my pots: [], run on a treadmill: [], chemistry lab: [], wash my jeans: [], garden: []}
- name: college marcel ayme
  places:
    a: {title: Portail}
    b: {title: Vie scolaire}
    c: {title: Couloir vers CDI}
    d: {title: CDI 1}
    e: {title: CDI 2, labels: [Ordinateurs]}
    f: {title: Salle 104 SVT}
    g: {title: Salle 108 - Arts pla}
    h: {title: Self}
    i: {title: Gymnase}
    j: {title: Vestiaires}
    k: {title: Infirmerie}
    l: {title: Bureau Principale Mme Roux}
    m: {title: Cour}
    n: {title: Sanitaires élèves}
  asks: {explain why I was absent: [b], take home a comic: [d,e], search the web: [e], study plant cells: [f], paint with gouache: [g], get my school dinner: [h], play dodgeball: [i], get into my PE kit: [j], lie down with a headache: [k], meet the head: [l], run around at break: [m], have a pee: [n], dribble a basketball: [i], get a graze cleaned: [k], read in peace: [d,e],
    library: [d,e], canteen: [h], sports hall: [i], locker room: [j], sick bay: [k], headteacher's office: [l], playground: [m], toilets: [n], biology lab: [f], art room: [g], school gate: [a],
    room 104: [f], Madame Roux: [l], "108": [g], CDI 2: [e],
    room 106: [], swimming pool: [], music room: [], order a whisky: [], staff room: [], park my car: [], dormitory: [], use a lathe: []}
- name: tiers-lieu la filature
  places:
    a: {title: Accueil}
    b: {title: Cowork vue 1}
    c: {title: Cowork vue 2}
    d: {title: Salle réu Jacquard}
    e: {title: Cabine tel}
    f: {title: vers ateliers}
    g: {title: Atelier bois}
    h: {title: Atelier couture}
    i: {title: Fablab - impr. 3D}
    j: {title: Fablab - laser}
    k: {title: Cantine partagée, labels: [Micro-ondes]}
    l: {title: Terrasse}
    m: {title: WC}
  asks: {ask about membership: [a], settle down with my laptop: [b,c], gather six colleagues: [d], phone my doctor discreetly: [e,d], build a bookshelf: [g], fix a torn jacket: [h], make a plastic gear: [i], cut shapes from perspex: [j], warm my soup: [k], sit out in the sunshine: [l], relieve my bladder: [m], plane a door: [g], sew on a button: [h], have lunch: [k], clear my inbox: [b,c],
    front desk: [a], shared office: [b,c], meeting room: [d], phone booth: [e], carpentry shop: [g], sewing room: [h], makerspace: [i,j], dining area: [k], patio: [l], restroom: [m], hallway: [f],
    Jacquard: [d], fablab: [i,j], cowork 2: [c], atelier bois: [g],
    salle Vaucanson: [], welding bay: [], take a nap in a bed: [], gym: [], glaze a bowl: [], car park: [], library: [], get an x-ray: []}
- name: liceum nr 7
  places:
    a: {title: Wejście gł.}
    b: {title: Szatnia}
    c: {title: Sekretariat}
    d: {title: Gab. dyrektora}
    e: {title: korytarz do sali gim.}
    f: {title: Sala gim. 1}
    g: {title: Sala gim. 2}
    h: {title: s. 21 chemiczna}
    i: {title: s. 24 informatyczna}
    j: {title: s. 12 j. angielski}
    k: {title: Czytelnia}
    l: {title: Sklepik}
    m: {title: Pedagog}
    n: {title: Aula}
  asks: {drop off my winter coat: [b], get my school ID stamped: [c], appeal against expulsion: [d], have a volleyball match: [f,g], heat a test tube: [h], write a Python program: [i], practise English conversation: [j], leaf through an encyclopedia: [k], buy a bun: [l], confide that I'm being bullied: [m], watch the end-of-year ceremony: [n], head out of school: [a], do push-ups: [f,g], submit enrolment papers: [c], get a bottle of juice: [l],
    cloakroom: [b], school office: [c], headmaster: [d], gymnasium: [f,g], chemistry lab: [h], computer lab: [i], language classroom: [j], reading room: [k], tuck shop: [l], counsellor: [m], assembly hall: [n],
    room 21: [h], "24": [i], classroom 12: [j], gym 2: [g],
    room 22: [], pool: [], toilets: [], physics lab: [], spend the night: [], chapel: [], bake a loaf: [], saw a plank: []}
- name: przychodnia pod lipami
  places:
    a: {title: Podjazd}
    b: {title: Rejestracja}
    c: {title: Poczekalnia}
    d: {title: Poczekalnia cd.}
    e: {title: Gab. 1 internista}
    f: {title: Gab. 2 pediatra}
    g: {title: Gab. 5 stomatolog}
    h: {title: Punkt pobrań}
    i: {title: korytarz do RTG}
    j: {title: RTG}
    k: {title: Rehabilitacja}
    l: {title: Apteka}
    m: {title: Toaleta NP}
  asks: {sign up to see someone: [b], sit till it's my go: [c,d], get my cough listened to: [e], have my baby examined: [f], deal with an aching molar: [g], get blood drawn: [h], have my chest imaged: [j], exercise my shoulder after a fall: [k], buy my tablets: [l], go to the loo: [m], get dropped off by car: [a], cancel a visit: [b], get a sick note: [e], have my teeth scaled: [g], get eye drops: [l],
    reception: [b], waiting room: [c,d], children's doctor: [f], dentist: [g], x-ray room: [j], physiotherapy: [k], chemist: [l], accessible toilet: [m], general practitioner: [e], driveway: [a], corridor: [i],
    room 5: [g], office 2: [f], gabinet 1: [e], RTG: [j],
    room 4: [], cafeteria: [], have my appendix out: [], eye clinic: [], get my hair cut: [], elevator: [], library: [], play billiards: []}
- name: berufsschule am hafen
  places:
    a: {title: Haupteingang}
    b: {title: Sekr. Zi. 002}
    c: {title: Flur zu den Werkstätten}
    d: {title: Metallwerkstatt I}
    e: {title: Metallwerkstatt II, labels: [Drehbank]}
    f: {title: Schweißerei}
    g: {title: Tischlerei}
    h: {title: Kfz-Halle}
    i: {title: Lehrküche}
    j: {title: EDV 114}
    k: {title: Mensa}
    l: {title: Lehrerzi.}
    m: {title: Umkleide}
    n: {title: Hausmeister}
  asks: {hand over my registration: [b], file a steel block: [d,e], turn a spindle: [e], practise TIG seams: [f], cut dovetails: [g], change brake pads: [h], learn to make a sauce: [i], practise Excel: [j], get a warm meal: [k], catch my teacher at break: [l], get into my work clothes: [m], report a dripping tap: [n], leave for the day: [a], build a stool from oak: [g], get proof of attendance: [b],
    school office: [b], metal shop: [d,e], welding shop: [f], woodshop: [g], car repair garage: [h], teaching kitchen: [i], computer room: [j], cafeteria: [k], staff room: [l], changing room: [m], janitor: [n],
    "114": [j], room 002: [b], Metallwerkstatt 2: [e], Kfz: [h],
    room 115: [], library: [], sports hall: [], do some backstroke: [], hair salon: [], say my prayers: [], paint booth: [], look through a telescope: []}
- name: stadtmuseum alte muehle
  places:
    a: {title: "Kasse & Shop"}
    b: {title: Garderobe UG}
    c: {title: Raum 1 Mittelalter}
    d: {title: Raum 2 Mühlentechnik}
    e: {title: Raum 2 Mühlentechnik (Rad)}
    f: {title: Sonderausst.}
    g: {title: Gang zum Café}
    h: {title: Café Mehlsack}
    i: {title: Museumspädagogik, labels: [Basteltisch]}
    j: {title: Vortragssaal}
    k: {title: Innenhof}
    l: {title: Aufzug}
    m: {title: WC D/H}
  asks: {get two adult tickets: [a], leave my wet raincoat: [b], learn about knights: [c], see how grain was ground: [d,e], catch the current special show: [f], have coffee and cake: [h], do crafts with the kids: [i], hear the evening talk: [j], get a breath of air: [k], get upstairs with a pushchair: [l], freshen up a bit: [m], buy the catalogue: [a], see the water wheel: [e,d], quench my thirst: [h], look at historic objects: [c,d,e,f],
    ticket office: [a], coat check: [b], medieval gallery: [c], temporary exhibition: [f], coffee shop: [h], education room: [i], lecture hall: [j], courtyard: [k], lift: [l], restrooms: [m], gift store: [a],
    room 1: [c], Mehlsack: [h], room 2: [d,e], Mittelalter: [c],
    room 3: [], Egyptian gallery: [], library: [], work up a sweat: [], parking garage: [], roof terrace: [], wash my shirts: [], see a nurse: []}
- name: centro civico las acacias
  places:
    a: {title: Conserjería}
    b: {title: Salón de actos}
    c: {title: Salón de actos (escenario)}
    d: {title: Pasillo a biblioteca}
    e: {title: Biblioteca}
    f: {title: Sala estudio 24h}
    g: {title: Ludoteca}
    h: {title: Aula 3 informática}
    i: {title: Taller cerámica}
    j: {title: Sala de baile}
    k: {title: Cafetería}
    l: {title: Aseos}
    m: {title: Pista deportiva}
  asks: {find out what courses run: [a], watch a concert: [b,c], check out a thriller: [e], swot all night: [f], let the children play: [g], learn to send emails: [h], mould a jug: [i], learn flamenco: [j], get a toasted sandwich: [k], use the toilet: [l], have a kickabout: [m], speak to a crowd: [b,c], read today's paper: [e], do a Pilates session: [j], have a cortado: [k],
    information desk: [a], auditorium: [b,c], library: [e], study room: [f], playroom: [g], computer lab: [h], pottery workshop: [i], dance studio: [j], snack bar: [k], bathrooms: [l], sports court: [m],
    aula 3: [h], ludoteca: [g], classroom three: [h], "24h room": [f],
    aula 5: [], swimming pool: [], sauna: [], get a prescription filled: [], woodshop: [], park the car: [], chapel: [], solder some wires: []}
- name: facultad de ciencias del mar
  places:
    a: {title: Vestíbulo}
    b: {title: Secretaría alumnos}
    c: {title: Decanato}
    d: {title: Aula Magna}
    e: {title: Aula 1.2}
    f: {title: hacia laboratorios}
    g: {title: Lab. Química 1}
    h: {title: Lab. Química 2}
    i: {title: Lab. Biología, labels: [Microscopios]}
    j: {title: Reprografía}
    k: {title: Comedor}
    l: {title: Sala de juntas}
    m: {title: Despacho Prof. Ibarra}
    n: {title: Azotea, labels: [Telescopio]}
  asks: {sign up for next term: [b], petition the dean: [c], attend the opening address: [d], sit my midterm: [e,d], measure the pH of seawater: [g,h], magnify plankton: [i], get my thesis bound: [j], eat the set menu: [k], hold a committee session: [l], go to office hours: [m], gaze at Saturn: [n], copy a friend's notes: [j], request my grades on paper: [b], prepare a reagent: [g,h], meet someone at the way in: [a],
    lobby: [a], registrar: [b], dean's office: [c], lecture theatre: [d], classroom: [e], chemistry laboratory: [g,h], life sciences lab: [i], copy shop: [j], dining hall: [k], boardroom: [l], rooftop: [n],
    Ibarra: [m], room 1.2: [e], chemistry lab 2: [h], aula magna: [d],
    room 2.1: [], Professor Soler: [], library: [], bench press: [], physics lab: [], toilets: [], get a massage: [], student bedrooms: []}
