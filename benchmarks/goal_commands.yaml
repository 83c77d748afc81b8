# Commands for benchmarks/goals.py. Model-written and model-labelled from the photos, before any
# result was seen. A label lists the right places; `*` is a wildcard.
# goals: a room or a thing. names: only the tour's own words can tell. absent: not in the building.
domus:
  tuned_on: true
  goals:
    Go to the kitchen.: [entree_domus]
    Go to the bedroom.: [chambre_domus]
    take me to the bathroom: [salle_de_bain_domus]
    Go to the living room.: [entree_domus]
    Where is the waiting room?: [salle_chaise_domus]
    Find the purple chairs.: [salle_chaise_domus]
    Find the blue sofa.: [entree_domus]
    I want to watch TV.: [entree_domus]
    Where can I sleep?: [chambre_domus]
    where can I wash my hands: [salle_de_bain_domus, entree_domus]
    Find the toilet.: [salle_de_bain_domus]
    Show me the coat stand.: [salle_chaise_domus]
    the red cabinet: [chambre_domus]
    Walk to the dining table.: [entree_domus]
    Va dans la chambre.: [chambre_domus]
    Geh ins Badezimmer.: [salle_de_bain_domus]
    ¿Dónde está el sofá?: [entree_domus]
  absent: [Go to the garage., Find the piano., Go to the swimming pool., "Where are the stairs?",
    Find the fireplace., Take me to the garden., Find the washing machine., Va au garage.]
fablab:
  tuned_on: true
  goals:
    Find the laser cutter.: [decoupeuse_laser]
    Go to the 3D printers.: [imprimante_3D]
    Go outside.: [entree_fablab]
    Take me to the car park.: [entree_fablab]
    Go to the lobby.: [acceuil_fablab]
    Find the blue drawers.: [box2]
    Where is the wooden workbench?: [box3]
    Find the banner.: [acceuil_fablab]
    Go to the big open-plan office.: [open_space]
    Find the yellow warning sign.: [imprimante_3D]
    Find the rolls of vinyl.: [box1]
    Wo ist der 3D-Drucker?: [imprimante_3D]
    Trouve la découpeuse laser.: [decoupeuse_laser]
  names:
    Go to box 2.: [box2]
    Go to Box 3: [box3]
    Go to the open space.: [open_space]
  absent: [Go to the bedroom., Find the bathtub., Go to the kitchen., Find the piano.,
    "Where is the sofa?", Go to the gym., Find the toilet., Geh ins Schlafzimmer.]
home:
  tuned_on: true
  goals:
    Go to the kitchen.: [attique_2_1, attique_3_1]
    Go to the bathroom.: [salle_de_bain*]
    Go to a bedroom.: [chambre*]
    Go to the living room.: [attique_2_1, attique_3_1]
    Take me to the terrace.: [terrasse*]
    Go out on the balcony.: [terrasse*]
    Find the washing machine.: [salle_de_bain_ouest_1]
    Where is the bathtub?: [salle_de_bain_ouest_1]
    I need the toilet.: [salle_de_bain*, attique_toilette_1]
    Where can I take a shower?: [salle_de_bain*]
    Go to the stairs.: [escalier*, couloir_1er_nord_2]
    Find the oven.: [attique_2_1, attique_3_1]
    Go to the front door.: [escalier_entree_7*]
    Go to the corridor.: [couloir*]
    Find the freezer.: [reduit_attique_1]
    Where can I cook?: [attique_2_1, attique_3_1]
    Vai in cucina.: [attique_2_1, attique_3_1]
    Où est la machine à laver ?: [salle_de_bain_ouest_1]
  names:
    Go to the north-east bedroom.: [chambre_nord_est]
    Go to the south-west bedroom.: [chambre_sud_ouest]
    Go to the east bathroom.: [salle_de_bain_est_2]
    Va à la terrasse attique ouest.: [terrasse_attique_ouest]
  absent: [Go to the garage., Find the sofa., Find the piano., Go to the gym., Find the television.,
    "Where is the fireplace?", Go to the library., Find the pool table.]
casemate:
  goals:
    Go outside.: [Exterieur]
    Go to the reception desk.: [Entree]
    Go to the conference room.: [Salle de conférence]
    Take me to the meeting room.: [Salle de conférence]
    Go to the exhibition.: [Couloir exposition*]
    Find the laser cutter.: [Salle découpeuse lase]
    Find the skis.: [Couloir exposition 1]
    Find the CNC router.: [Salle découpe bois]
    Where can I cut wood?: [Salle découpe bois, Salle découpeuse lase]
    Find the yellow cabinet.: [Salle intermédiare]
    Find the turquoise kiosk.: [Couloir exposition 2]
    Find the black backpack.: [Salle de conférence]
    Llévame a la sala de conferencias.: [Salle de conférence]
  names:
    Go to the 3D room.: [Salle 3D]
    Go to exhibition corridor 3.: [Couloir exposition 3]
    Va à la salle fabrication.: [Salle fabrication]
  absent: [Go to the bedroom., Find the bathtub., Go to the garage., Find the piano.,
    Go to the swimming pool., Find the washing machine., Find the sofa., "Où est la douche ?"]
polytech:
  goals:
    Go to a lecture hall.: [amphi*]
    Go to a classroom.: [salle0*]
    Find the elevator.: [couloir1, couloir2]
    Go to the stairs.: [poly*, couloir6]
    Go to the entrance hall.: [poly*, couloir1, couloir6]
    Find the blackboard.: [amphi*]
    Find the big clock.: [couloir1]
    Go to a corridor.: [couloir*]
    Find a fire extinguisher.: [couloir2, couloir3, couloir4, couloir6]
    Find the red seats.: [amphi*]
    Find the backpacks.: [salle009]
    Wo ist der Hörsaal?: [amphi*]
  names:
    Go to amphi 007.: [amphi007]
    Go to room 013.: [salle013]
    Go to corridor 5.: [couloir5]
  absent: [Go to the kitchen., Go to the bedroom., Find the bathtub., Find the piano.,
    Go to the garage., Find the laser cutter., Find the sofa., Go to room 250.]
hacksburg:
  goals:
    Go to the woodshop.: ["?-woodshop*"]
    Go to the metal shop.: ["*metalshop*"]
    Go to the storage room.: ["*storage*"]
    Go to the craft room.: ["*craft*"]
    Find the laser cutter.: [18-*]
    Find the table saw.: [6-*, 0-*]
    where can I wash my hands: [5-*]
    Find the sink.: [5-*]
    Find the lockers.: [8-*, 12-*, 16-*, 17-*]
    Where is the server rack?: [19-*, 20-*]
    Find the sewing machines.: [15-*, 16-*]
    Find the metal lathe.: [10-*, 11-*]
    Find the drill press.: [2-*]
    Find the CNC router.: [3-*]
    Go to the sandblasting cabinet.: [0-*, 6-*]
    Find the large format printer.: [13-*, 14-*, 16-*]
    Find the first aid kit.: [17-*, 18-*]
    Où est la scie à ruban ?: [2-*, 6-*, 7-*, 9-*]
  names:
    Find the knitting machine.: [14-*]
    Where are the signup forms?: [17-*]
    Find the vacuum former.: [8-*]
  absent: [Go to the bedroom., Find the bathtub., Go to the garden., Find the piano.,
    Go to the swimming pool., Find the sofa., "Where are the stairs?", Find the fireplace.]
