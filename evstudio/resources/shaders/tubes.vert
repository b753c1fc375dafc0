#version 120

attribute vec3 place;  // x, y, age in ms
attribute float facing;  // the cosine between the wall's normal and the line of sight
attribute vec3 colour;

uniform mat4 matrix;

varying vec3 tint;
varying float slant;

void main() {
    tint = colour;
    slant = facing;
    // A label may reach beyond the sensor, so its depth must not clip it.
    gl_Position = vec4((matrix * vec4(place, 1.0)).xy, 0.0, 1.0);
}
