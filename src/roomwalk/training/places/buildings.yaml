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
