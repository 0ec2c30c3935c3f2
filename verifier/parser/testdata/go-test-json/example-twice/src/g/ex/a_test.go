package ex
