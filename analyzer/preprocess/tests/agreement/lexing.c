#define x replaced
#define e replaced
#define R replaced
x "x \" x" '\'' x L"x" u8"x" "\\" x 1e+x 0x1p-x 1.x .5e-3f x$ x1
R"(x " \ // x)" x R"end(x )" x
#define not_a_directive
)end" x R x
a<<=b>>=c->d...f<<<g>>>h+++i
x /* x */ x // x /*
x /*/ x */ x /***/ x "/*" x "//" x
// continued \
x
spl\
it "str\
ing" +\
+ 12\
34 x\
 x
#def\
ine LONG one \
  two /* a comment
  over lines */ three
LONG
  /* first */ # /* second */ define INDENTED yes
#
INDENTED
