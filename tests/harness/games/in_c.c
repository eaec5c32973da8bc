/* A game in C: a struct, an array of them, and arrays of bytes and of words. */

#define ACCELERATION 30

struct Body {
    unsigned x;
    int speed;
};

struct Body hero;
struct Body bats[3];
unsigned char coin_x[6];
unsigned char coin_y[6];
unsigned scores[3];
unsigned char lives;

void wait_frame(void);

void move(void) {
    hero.speed += ACCELERATION;
    hero.x += hero.speed;
    bats[1].speed = -2;
    scores[2] = 1000;
    if (lives == 0) {
        coin_x[0] = 1;
    }
}

void main(void) {
    lives = 3;
    coin_y[5] = 7;
    for (;;) {
        wait_frame();
        move();
    }
}
