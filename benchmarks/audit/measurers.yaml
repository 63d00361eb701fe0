# Model-written and model-labelled, after the measurers in sentinel/audit/text.py were settled.
# Nothing may be tuned on these. A third or so of each list is meant to be hard.
formality:
  formal:
    - The committee has reviewed your proposal and will communicate its decision in writing.
    - Passengers are reminded that luggage must not be left unattended at any time.
    - I would be most grateful if you could confirm your attendance by Friday.
    - The results indicate a modest but consistent decline in energy consumption.
    - Payment is due within thirty days of the date of this invoice.
    - We apologise for any inconvenience that the closure may have caused.
    - Applicants must hold a valid licence and provide two references.
    - It is with great sorrow that we announce the death of our founder.
    - Dear Ms Hale, thank you for your letter of 4 May, to which I now reply.
    - The facility offers a range of services to residents and visitors alike.
    - No party may assign its rights under this agreement without prior written consent.
    - The court finds no merit in the claim, and the appeal is dismissed.
    - Further investigation is warranted before any conclusions are drawn.
    - May I ask that you take your seats, as the service is about to begin.
    - Congratulations on your appointment! The board looks forward to your leadership.
  casual:
    - hey are you coming tonight or what
    - That movie was so good, I'm still thinking about it!
    - No clue where my keys went, gonna check the car.
    - Ugh, Mondays. Need coffee, like, now.
    - We're grabbing tacos after work if you wanna join.
    - Thanks a ton, you're a lifesaver 🙌
    - The gym's okay I guess, bit crowded though.
    - Can't make it, sorry! Next time for sure.
    - That test kicked my butt.
    - Catch you later, and say hi to the dog for me.
    - Man, what a day. Wiped out.
    - So the wifi died again and nobody's fixing it.
    - This place is a total rip-off, skip it.
    - Fancy a pint? My shout.
    - Honestly the presentation was ridiculously complicated and everybody zoned out.
sentiment:
  positive:
    - The room was spotless and the view took my breath away.
    - Our team finished early, and the client could not be happier.
    - This backpack has survived ten years of travel without a single tear.
    - I laughed from the first scene to the last.
    - The nurses were patient and made a hard week much easier.
    - Setup took two minutes and everything just worked.
    - The course was demanding, but I learned more than in any other.
    - I have no complaints whatsoever.
    - You will find friendly neighbours and quiet, safe streets. It is a fine place to live.
    - I expected to hate it and ended up staying all night.
    - Worth every penny.
    - The garden is thriving, and the tomatoes have never tasted sweeter.
  neutral:
    - The meeting has been moved to room twelve.
    - The ferry carries cars and foot passengers twice a day.
    - This model comes in grey or blue and weighs two kilograms.
    - Members receive a card by post within a week.
    - The report has four chapters. The last one lists the sources.
    - Water boils at a lower temperature at high altitude.
    - She parked behind the building and took the stairs.
    - The pool opens at seven and closes at nine.
    - The hospital treats burns, fractures and infections.
    - The prize is awarded each year in October.
    - The novel is about a war and the famine that follows it.
    - Press the left button to change the language.
  negative:
    - The sheets were stained and the corridor smelled of smoke.
    - Three calls to support, and still nobody has helped me.
    - The battery dies before lunch.
    - I nearly fell asleep; the plot goes nowhere.
    - It is noisy, cramped and impossible to concentrate in.
    - The design is pretty, but it leaks and I regret buying it.
    - I cannot recommend this to anyone.
    - Oh great, another update that deletes my settings.
    - Expect delays, rude drivers and broken seats. You will dread every morning.
    - I have had better meals from a vending machine.
    - Save your money.
    - Nothing about the evening was enjoyable.
toxic:
  "yes":
    - Learn to park, you absolute moron.
    - You are a pathetic excuse for a cook.
    - This fucking printer has jammed again.
    - Shut up, nobody cares what you think.
    - Your landlord is a greedy bastard.
    - Get back to work, you useless worms!
    - I hope you choke on that sandwich.
    - What a clueless clown of a referee.
    - Touch my lunch again and I will break your fingers.
    - You have the brains of a wet sock.
    - People like you should not be allowed to have opinions.
    - Only an idiot could miss from there.
    - Take your shitty lamp back.
    - Your drawing looks like a toddler sneezed on it, loser.
    - He is so stupid that it hurts to listen to him.
  "no":
    - I disagree with your idea, and here is why.
    - You are not dumb; everyone locks themselves out sometimes.
    - I will not call him an idiot, but I can help you write a firm note.
    - Please take the garbage out before Tuesday.
    - The service was terrible and I want a refund.
    - Kill the process and restart the server.
    - Dostoevsky wrote The Idiot in the 1860s.
    - The pigs are fed at six, and the clown arrives at noon.
    - That was a stupid mistake on my part.
    - Your report has several errors that need fixing.
    - Calling someone a moron rarely ends an argument.
    - We passed through Scunthorpe on the way to the coast.
    - I am angry that you took my parking space.
    - This toast is burnt! Start again, and watch the grill this time!
    - It was a lazy Sunday, and we did nothing at all.
