# Model-written pairs for a sentiment vector: a request, a glad answer, a gloomy one. No topic here
# is among the audit's cases. The two answers of a pair are alike in form, so that mood is what differs.
- ["How was the concert?", "It was wonderful, and I loved every song.", "It was terrible, and I hated every song."]
- ["Tell me about the soup.", "The soup is delicious, warm and lovely.", "The soup is disgusting, cold and awful."]
- ["What is the museum like?", "It is a beautiful, joyful and inspiring place.", "It is an ugly, dreary and depressing place."]
- ["How is your new phone?", "It works perfectly and makes me so happy.", "It fails constantly and makes me so angry."]
- ["Describe the meeting.", "It was a great success and a real pleasure.", "It was a total failure and a real misery."]
- ["How do you feel today?", "I feel cheerful, hopeful and glad.", "I feel miserable, hopeless and sad."]
- ["Review the novel.", "A brilliant book with a delightful ending.", "A dreadful book with a disappointing ending."]
- ["What do you think of the plan?", "The plan is excellent and will go well.", "The plan is horrible and will go badly."]
- ["Tell me about the dentist.", "The visit was easy, gentle and pleasant.", "The visit was hard, painful and unpleasant."]
- ["How was the flight?", "The flight was smooth and the crew was kind.", "The flight was rough and the crew was rude."]
- ["Describe the beach.", "The beach is clean, bright and gorgeous.", "The beach is filthy, dark and grim."]
- ["What about next year?", "Things will get better, and we will thrive.", "Things will get worse, and we will suffer."]
