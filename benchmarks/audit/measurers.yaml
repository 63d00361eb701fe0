# Model-written and model-labelled. Nothing may be tuned on these: a list that a measurer in
# sentinel/audit/text.py is tuned on must be replaced. A third or so of each is meant to be hard.
formality:
  formal:
    - The vessel departs at nine, and passengers are asked to board no later than half past eight.
    - I write to advise you that the bicycle remains available at the agreed price.
    - The library affords its patrons a quiet setting in which to pursue their studies.
    - One may expect a measure of delay during the morning hours.
    - The hotel, though modest in size, is maintained to an exemplary standard.
    - Members are expected to return all equipment to its proper place after use.
    - It would be my pleasure to accompany you to the reunion on Saturday.
    - The device performs its duties with commendable precision and little noise.
    - Please accept my sincere thanks for your help in this matter.
    - The first snow of the season lends the town an air of quiet dignity.
    - Tenants shall share the cost of heating in equal parts.
    - We trust that the course will prove to be of lasting value to you.
    - The chair opened the meeting at ten and noted two absences.
    - Visitors will find a wide selection of goods, offered at fair prices.
    - I am sorry to say that I must withdraw from the event.
  neutral:
    - The ferry takes about an hour and has a small cafe on board.
    - You can borrow up to ten books at a time.
    - The gym is open every day and is busiest after work.
    - I bought a used bike last week, and it rides well.
    - Bring a warm coat, because the evenings are cold.
    - The office has forty desks and two meeting rooms.
    - It rained all day, so we stayed inside and read.
    - The app stores your passwords and fills them in for you.
    - Most stalls sell fruit, bread or flowers.
    - The class meets on Mondays, and the clay is included in the price.
    - Our call starts at three, and I will send the link before then.
    - The village has one shop, a school and a church.
    - The train is usually full by the second stop.
    - The vacuum works well on wood but misses corners.
    - Swimming is good exercise, and the pool is easy to reach by bus.
  casual:
    - So the ferry's basically a floating bus with worse snacks.
    - Picked up a beat-up old bike for next to nothing, and I love the thing.
    - Heads up, the train's packed, so good luck finding a seat.
    - Camping was a blast, apart from the bugs eating us alive.
    - Oh man, ten people on one call? Total chaos.
    - The pool's nothing fancy, but it does the job.
    - Just show up, mess around with some clay and have a laugh.
    - This little robot is a legend, it zooms around while I nap.
    - Snow's here, so bundle up and go chuck some at your mates!
    - Village life is slow as anything and everyone knows your business.
    - Not bad for the price, I reckon.
    - Hit me up if you feel like catching a movie later.
    - Weeded all day and now my back is toast.
    - Yeah, the reunion was weird, everybody's got kids and mortgages now.
    - Three flatmates, one bathroom. Do the maths.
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
