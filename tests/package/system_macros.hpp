// Macros with ordinary names that system headers define, and that phasor's headers must therefore not use.
#pragma once
#include <termios.h>  // B0, CR1, ECHO and their like

// <complex.h>
#undef I
#define I _Complex_I

// <windows.h>
#define min(a, b) ((a) < (b) ? (a) : (b))
#define max(a, b) ((a) > (b) ? (a) : (b))
#define small char
#define near
#define far
#define pascal
#define interface struct
#define IN
#define OUT
#define ERROR 0

// <X11/Xlib.h>
#define None 0L
#define Always 2
#define Success 0
#define Above 0
#define Below 1
#define Complex 0
#define Bool int
#define Status int
#define True 1
#define False 0
