# What the pictures are scored against, each as a caption writes it. Model-written.
# The other words for these, in commands and in tours' titles, are in places/vocabulary.toml.
# After changing a name, run: python -m roomwalk.perception.vocabulary
rooms:
  - a kitchen
  - a living room
  - a dining room
  - a bedroom
  - a children's room
  - a bathroom
  - a hallway
  - an entrance hall
  - a staircase
  - an office
  - a meeting room
  - a classroom
  - a lecture hall
  - a workshop
  - a laboratory
  - a storage room
  - a pantry
  - a closet
  - a laundry room
  - a boiler room
  - a garage
  - a basement
  - an attic
  - a gym
  - a games room
  - a home cinema
  - a sauna
  - a library
  - a lobby
  - a waiting room
  - an exhibition hall
  - a shop
  - a restaurant
  - a church
  - a balcony
  - a terrace
  - a garden
  - a street
  - a car park
  - a swimming pool
  - an empty room
things:
  - a door
  - stairs
  - a window
  - an elevator
  - a railing
  - a pillar
  - a sofa
  - an armchair
  - a chair
  - an office chair
  - a stool
  - a bench
  - a table
  - a dining table
  - a coffee table
  - a desk
  - a reception desk
  - a workbench
  - a kitchen counter
  - a bed
  - a crib
  - a bedside table
  - a wardrobe
  - a chest of drawers
  - a cabinet
  - shelves
  - a bookcase
  - lockers
  - a coat rack
  - a sink
  - a fridge
  - an oven
  - a stove
  - a microwave
  - a dishwasher
  - a coffee machine
  - a washing machine
  - a toilet
  - a bathtub
  - a shower
  - a mirror
  - a towel
  - a television
  - a computer
  - a printer
  - a 3D printer
  - a machine
  - tools
  - a whiteboard
  - a blackboard
  - a notice board
  - a projector screen
  - a lamp
  - a chandelier
  - a ceiling fan
  - a fireplace
  - a radiator
  - a piano
  - a guitar
  - a painting
  - a poster
  - a sign
  - curtains
  - a rug
  - a potted plant
  - flowers
  - a bin
  - boxes
  - a clock
  - a fire extinguisher
  - a vending machine
  - a ladder
  - an aquarium
  - toys
  - a car
  - a bicycle
  - trees
  - a building
  - a barbecue
  - a hot tub
  - a treadmill
  - a pool table
# What a view shows when it shows nothing worth naming.
backgrounds: [a blank wall, a tiled wall, a stone wall, a corner of a room, a floor, a wooden floor, a ceiling, the sky, a dark blurry picture, a room, clutter]
# Things that speak for a type of room.
signs:
  a kitchen: [an oven, a stove, a kitchen counter, a dishwasher]
  a living room: [a sofa, a fireplace]
  a dining room: [a dining table]
  a bedroom: [a bed]
  a bathroom: [a toilet, a bathtub, a shower]
  a laundry room: [a washing machine]
  an office: [a desk]
  a workshop: [a workbench]
  a lobby: [a reception desk]
  a games room: [a pool table]
  a gym: [a treadmill]
