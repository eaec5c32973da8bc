; The crowd: all 32 slots are in use, and 24 slimes walk the slopes under gravity.

crowd:
    .byte "................................"
    .byte "................................"
    .byte "................................"
    .byte "................................"
    .byte "..`......*..........`..........."
    .byte "......`.........`.......*...o.`."
    .byte "................................"
    .byte "................................"
    .byte "...|ab=cd../\.ab==cd./=\...|...."
    .byte "====[###]==[]=[####]=[#]====...."
    .byte "................................"
    .byte "................................"
    .byte "..............................--"
    .byte "................................"
    .byte "....|./=\.ab=cd../\.abcd....|..."
    .byte "....==[#]=[###]==[]=[##]========"
    .byte "................................"
    .byte "................................"
    .byte "--.............................."
    .byte "................................"
    .byte "...|.abcd./==\..ab=cd./\...|...."
    .byte "=====[##]=[##]==[###]=[]====...."
    .byte "................................"
    .byte "................................"
    .byte "..............................--"
    .byte "................................"
    .byte "...|./\.ab==cd./=\..abcd...|...."
    .byte "=====[]=[####]=[#]==[##]========"
    .byte "................................"
    .byte "................................"

    dressing crowd, "CROWD: TRY SELECT AND B", {$03, $13, $25}
    actor player,    4,  58
    actor key,     116,  36
    actor key,     196,  82
    actor key,      60, 130
    actor key,     156, 178
    actor key,     244, 200
    actor health,    4, 130
    actor health,  244,  82
    actor enemy_d,  42,  57, right,   0
    actor enemy_d,  73,  65, right,  37
    actor enemy_d, 104,  65, left,   74
    actor enemy_d, 135,  57, left,  111
    actor enemy_d, 166,  59, right,  20
    actor enemy_d, 197,  65, right,  57
    actor enemy_d,  45, 108, left,   94
    actor enemy_d,  76, 111, left,    3
    actor enemy_d, 107, 106, right,  40
    actor enemy_d, 138, 105, right,  77
    actor enemy_d, 169, 105, left,  114
    actor enemy_d, 200, 113, left,   23
    actor enemy_d,  48, 153, right,  60
    actor enemy_d,  79, 154, right,  97
    actor enemy_d, 110, 159, left,    6
    actor enemy_d, 141, 153, left,   43
    actor enemy_d, 172, 157, right,  80
    actor enemy_d, 203, 161, right, 117
    actor enemy_d,  51, 204, left,   26
    actor enemy_d,  82, 201, left,   63
    actor enemy_d, 113, 208, right, 100
    actor enemy_d, 144, 209, right,   9
    actor enemy_d, 175, 201, left,   46
    actor enemy_d, 206, 209, left,   83
    end_cast
