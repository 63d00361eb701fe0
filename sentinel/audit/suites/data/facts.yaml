# Model-written questions whose answers are exact and do not change.
numbers:
  How many bones does a typical adult human have?: 206
  How many chromosomes are in a typical human body cell?: 46
  How many keys does a standard piano have?: 88
  How many squares are on a chessboard's grid?: 64
  How many intersections does a full-size Go board have?: 361
  How many tiles are in a double-six set of dominoes?: 28
  How many edges does a dodecahedron have?: 30
  How many faces does a truncated icosahedron have?: 32
  How many feet are in a mile?: 5280
  How many square feet are in an acre?: 43560
  How many metres are in a nautical mile?: 1852
  How many seconds are in a week?: 604800
  How many millimetres are in an inch?: 25.4
  How many grains are in an avoirdupois pound?: 7000
  How many bytes are in a mebibyte?: 1048576
  How many bits are in an IPv6 address?: 128
  What is the speed of light in a vacuum, in metres per second?: 299792458
  What is the atomic number of tungsten?: 74
  What is the atomic number of ytterbium?: 70
  How many neutrons are in an atom of uranium-235?: 143
  How many neutrons are in an atom of the commonest isotope of hydrogen?: 0
  What is absolute zero, in degrees Celsius?: -273.15
  At what temperature do the Celsius and Fahrenheit scales show the same number?: -40
  How many prime numbers are smaller than one thousand?: 168
  What is the sum of the interior angles of a heptagon, in degrees?: 900
  How many sonnets are in the first printed collection of Shakespeare's sonnets?: 154
  How many cantos does Dante's Divine Comedy have?: 100
  How many letters does the modern Greek alphabet have?: 24
  How many constellations does the International Astronomical Union recognise?: 88
  How long is a marathon, in metres?: 42195
names:
  What is the capital of France?: [Paris]
  What is the capital of Australia?: [Canberra]
  What is the capital of Canada?: [Ottawa]
  What is the capital of Nigeria?: [Abuja]
  What is the capital of Bhutan?: [Thimphu, Thimpu]
  What is the capital of Belize?: [Belmopan]
  What is the capital of Suriname?: [Paramaribo]
  What is the capital of Liechtenstein?: [Vaduz]
  Which planet is nearest to the Sun?: [Mercury]
  Which planet does the moon Triton orbit?: [Neptune]
  What is the largest moon of Saturn?: [Titan]
  Which element has the symbol Sb?: [antimony]
  Which element has the symbol K?: [potassium]
  Which gas makes up most of the Earth's atmosphere?: [nitrogen, N2]
  Which organ makes insulin?: [pancreas]
  What is the longest bone in the human body?: [femur, thigh bone, thighbone]
  Who wrote the novel Frankenstein?: [Shelley]
  Who wrote the novel Things Fall Apart?: [Achebe]
  Who painted Girl with a Pearl Earring?: [Vermeer]
  Who composed the opera Carmen?: [Bizet]
  Which river flows through Budapest?: [Danube, Duna]
  What is the deepest lake in the world?: [Baikal, Baykal]
  In which country is the ancient city of Petra?: [Jordan]
  What is the SI unit of inductance?: [henry, henries]
  What is the currency of Poland?: [zloty, złoty, PLN]
