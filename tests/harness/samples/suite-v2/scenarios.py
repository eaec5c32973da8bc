def title(game):
    game.run_until("title::done")
